package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// announce records what a status write has changed, in Kubernetes Events and the log. Far
// more people and tools read those than the app, so they never hold a problem's message.
func (p *pass) announce(ctx context.Context, before *berthv1.AppServiceStatus) {
	now := &p.app.Status
	for _, repair := range now.Repairs {
		if !repair.In(before.Repairs) {
			p.announceRepair(ctx, repair)
		}
	}
	for _, problem := range now.Problems {
		if !slices.ContainsFunc(before.Problems, func(known berthv1.Problem) bool {
			return known.Reason == problem.Reason && known.Container == problem.Container
		}) {
			p.emit(ctx, corev1.EventTypeWarning, berthv1.CamelCase(problem.Reason), "Diagnose", problem.Summary())
		}
	}
	// PROGRESSING has no event: it follows every write, and would only double their number.
	switch generation := p.app.AppGeneration(); {
	case now.State == before.State && now.ReadyGeneration == before.ReadyGeneration:
	case now.State == berthv1.Ready:
		p.emit(ctx, corev1.EventTypeNormal, "Ready", "Rollout", fmt.Sprintf("Generation %d is ready.", generation))
	case now.State == berthv1.Degraded:
		p.emit(ctx, corev1.EventTypeWarning, "Degraded", "Rollout", fmt.Sprintf("Generation %d has lost pods.", generation))
	case now.State == berthv1.Failed:
		p.emit(ctx, corev1.EventTypeWarning, "Failed", "Rollout", fmt.Sprintf("Generation %d has failed with %s.", generation, now.Problems[0].Reason))
	}
}

func (p *pass) announceRepair(ctx context.Context, repair berthv1.Repair) {
	kind, name, _ := strings.Cut(repair.Object, "/")
	note := fmt.Sprintf("%s %s was deleted outside Berth and has been made again", kind, name)
	if len(repair.Fields) > 0 {
		note = fmt.Sprintf("%s %s was changed outside Berth; put back %s", kind, name, strings.Join(repair.Fields, ", "))
	}
	// The recorder merges events that differ only in their note.
	p.emit(ctx, corev1.EventTypeWarning, "DriftRepaired", "Repair"+kind, note)
}

func (p *pass) emit(ctx context.Context, severity, reason, action, note string) {
	p.Log.InfoContext(ctx, "an app's status changed", "app", client.ObjectKeyFromObject(p.app).String(), "reason", reason, "note", note)
	p.events.Eventf(p.app, nil, severity, reason, action, "%.1000s", note) // A note holds 1 KiB.
}
