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

// summarize keeps one finding for each fault, however many pods have it. It stays with
// a pod that a known problem names, and does not depend on the pods' order, so that the status settles.
func summarize(findings []finding.Finding, known ...berthv1.Problem) (summary []finding.Finding) {
	podName := func(f finding.Finding) string {
		if f.Suspect != nil {
			return f.Suspect.Name
		}
		return f.Pod
	}
	slices.SortFunc(findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Container, b.Container),
			fatalFirst(a, b), cmp.Compare(a.Message, b.Message), cmp.Compare(podName(a), podName(b)))
	})
	for _, f := range findings {
		switch last := len(summary) - 1; {
		case last < 0 || summary[last].Reason != f.Reason || summary[last].Container != f.Container:
			summary = append(summary, f)
		case f.Pod != "" && slices.ContainsFunc(known, func(problem berthv1.Problem) bool { return problem.Pod == f.Pod }):
			summary[last] = f.FatalIf(summary[last].Fatal)
		}
	}
	return summary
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
