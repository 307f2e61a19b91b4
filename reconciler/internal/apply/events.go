package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// notice is what the recorder tells events apart by. It would keep only the first
// note of two that are alike in this, and can count the second much later.
type notice struct{ severity, reason, action string }

// announce records what a status write has changed, in Kubernetes Events and the log. Far
// more people and tools read those than the app, so they never hold a problem's message.
func (w *Writer) announce(ctx context.Context, app *berthv1.AppService, before *berthv1.AppServiceStatus) {
	var order []notice
	notes := map[notice][]string{}
	add := func(n notice, note string) {
		w.log.InfoContext(ctx, "an app's status changed", "app", client.ObjectKeyFromObject(app).String(), "reason", n.reason, "note", note)
		if notes[n] = append(notes[n], note); len(notes[n]) == 1 {
			order = append(order, n)
		}
	}

	now := &app.Status
	for _, repair := range now.Repairs {
		if !repair.In(before.Repairs) {
			add(describeRepair(repair))
		}
	}
	for _, problem := range now.Problems {
		if !slices.ContainsFunc(before.Problems, func(known berthv1.Problem) bool {
			return known.Reason == problem.Reason && known.Container == problem.Container
		}) {
			add(notice{corev1.EventTypeWarning, berthv1.CamelCase(problem.Reason), "Diagnose"}, problem.Summary())
		}
	}
	// PROGRESSING has no event: it follows every write, and would only double their number.
	switch generation := app.AppGeneration(); {
	case now.State == before.State && now.ReadyGeneration == before.ReadyGeneration:
	case now.State == berthv1.Ready:
		add(notice{corev1.EventTypeNormal, "Ready", "Rollout"}, fmt.Sprintf("Generation %d is ready.", generation))
	case now.State == berthv1.Degraded:
		add(notice{corev1.EventTypeWarning, "Degraded", "Rollout"}, fmt.Sprintf("Generation %d has lost pods.", generation))
	case now.State == berthv1.Failed:
		add(notice{corev1.EventTypeWarning, "Failed", "Rollout"}, fmt.Sprintf("Generation %d has failed with %s.", generation, now.Problems[0].Reason))
	}

	for _, n := range order {
		w.events.Eventf(app, nil, n.severity, n.reason, n.action, "%.1000s", strings.Join(notes[n], "\n")) // A note holds 1 KiB.
	}
}

func describeRepair(repair berthv1.Repair) (_ notice, note string) {
	kind, name, _ := strings.Cut(repair.Object, "/")
	note = fmt.Sprintf("%s %s was deleted outside Berth and has been made again", kind, name)
	if len(repair.Fields) > 0 {
		note = fmt.Sprintf("%s %s was changed outside Berth; put back %s", kind, name, strings.Join(repair.Fields, ", "))
	}
	return notice{corev1.EventTypeWarning, "DriftRepaired", "Repair" + kind}, note
}
