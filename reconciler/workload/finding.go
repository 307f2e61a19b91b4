package workload

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// finding is a problem, and whether it means that waiting will not help.
type finding struct {
	berthv1.Problem
	fatal bool
	// patience, unless zero, is how long it may last before it is fatal.
	patience time.Duration
	// pod is one that has the problem, if the kubelet's events about it may say more.
	pod *corev1.Pod
}

// note records a problem that may pass.
func (p *pass) note(problem berthv1.Problem) { p.find(finding{Problem: problem}) }

// fail records a problem that waiting will not solve.
func (p *pass) fail(problem berthv1.Problem) { p.find(finding{Problem: problem, fatal: true}) }

func (p *pass) find(f finding) {
	const most = 16 // A status must stay small, whatever the spec.
	if len(p.findings) < most && !slices.Contains(p.findings, f) {
		p.findings = append(p.findings, f)
	}
}

// judge makes fatal the findings that have outlasted their patience, or were fatal
// before: a pull is retried and a container restarted, and neither is a recovery
// yet. It returns what to remember of them.
func judge(findings []finding, known []berthv1.Fault, now time.Time) (faults []berthv1.Fault) {
	for i := range findings {
		f := &findings[i]
		fault := berthv1.Fault{Reason: f.Reason, Container: f.Container, Since: metav1.NewTime(now)}
		if j := slices.IndexFunc(known, func(k berthv1.Fault) bool { return k.Reason == f.Reason && k.Container == f.Container }); j >= 0 {
			fault = known[j]
		}
		f.fatal = f.fatal || fault.Fatal || f.patience > 0 && now.Sub(fault.Since.Time) > f.patience
		fault.Fatal = f.fatal
		faults = append(faults, fault)
	}
	return faults
}

// summarize keeps one finding for each fault, however many pods have it. The
// choice does not depend on their order, or the status would never settle.
func summarize(findings []finding) []finding {
	sameFault := func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Container, b.Container))
	}
	podName := func(f finding) string {
		if f.pod == nil {
			return ""
		}
		return f.pod.Name
	}
	slices.SortFunc(findings, func(a, b finding) int {
		return cmp.Or(sameFault(a, b), fatalFirst(a, b), cmp.Compare(a.Message, b.Message), cmp.Compare(podName(a), podName(b)))
	})
	return slices.CompactFunc(findings, func(a, b finding) bool { return sameFault(a, b) == 0 })
}

func fatalFirst(a, b finding) int {
	switch {
	case a.fatal == b.fatal:
		return 0
	case a.fatal:
		return -1
	default:
		return 1
	}
}
