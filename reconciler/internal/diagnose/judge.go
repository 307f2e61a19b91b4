package diagnose

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
)

// judge makes fatal the findings that have outlasted their patience, or were fatal
// before: a pull is retried and a container restarted, and neither is a recovery
// yet. It returns what to remember of them.
func judge(findings []finding.Finding, known []berthv1.Fault, now time.Time) (faults []berthv1.Fault) {
	for i := range findings {
		f := &findings[i]
		fault := faultOf(*f, known, now)
		f.Fatal = f.Fatal || fault.Fatal || f.Patience > 0 && now.Sub(fault.Since.Time) > f.Patience
		fault.Fatal = f.Fatal
		faults = append(faults, fault)
	}
	return faults
}

// faultOf returns the past of a finding, which begins now if it is new.
func faultOf(f finding.Finding, known []berthv1.Fault, now time.Time) berthv1.Fault {
	if i := slices.IndexFunc(known, func(k berthv1.Fault) bool { return k.Reason == f.Reason && k.Container == f.Container }); i >= 0 {
		return known[i]
	}
	return berthv1.Fault{Reason: f.Reason, Container: f.Container, Since: metav1.NewTime(now)}
}

// summarize keeps one finding for each fault, however many pods have it. The
// choice does not depend on their order, or the status would never settle.
func summarize(findings []finding.Finding) []finding.Finding {
	sameFault := func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Container, b.Container))
	}
	podName := func(f finding.Finding) string {
		if f.Suspect == nil {
			return f.Pod
		}
		return f.Suspect.Name
	}
	slices.SortFunc(findings, func(a, b finding.Finding) int {
		return cmp.Or(sameFault(a, b), fatalFirst(a, b), cmp.Compare(a.Message, b.Message), cmp.Compare(podName(a), podName(b)))
	})
	return slices.CompactFunc(findings, func(a, b finding.Finding) bool { return sameFault(a, b) == 0 })
}

func fatalFirst(a, b finding.Finding) int {
	switch {
	case a.Fatal == b.Fatal:
		return 0
	case a.Fatal:
		return -1
	default:
		return 1
	}
}
