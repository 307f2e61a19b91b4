package workload

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/retry"
)

// noteFailure puts the error that ended converge among the findings.
func (p *pass) noteFailure(failure error) {
	if stall := p.attempt.Stall(failure); stall != nil {
		p.findings = append([]finding{{Problem: *stall, fatal: true}}, p.findings...)
	} else if failure != nil {
		problem, fatal := refusal.Explain(failure)
		p.findings = append(p.findings, finding{Problem: problem, fatal: fatal})
	}
}

// reportStall covers a pass that keeps failing before it has a status to write.
func (p *pass) reportStall(ctx context.Context, failure error) error {
	stall := p.attempt.Stall(failure)
	if stall == nil || p.reported {
		return failure
	}
	p.declareFailed(*stall)
	return cmp.Or(p.writeStatus(ctx), failure)
}

// invalidWrite is a write that the API server called invalid, and all that it depended on.
type invalidWrite struct {
	app                               types.UID
	generation                        int64
	child, rendered, settings, stored string
}

// syncUnlessInvalid does not ask again for what was invalid, however often the app's
// pods bring a pass. The answer is forgotten in the end, as a node port can come free.
func (p *pass) syncUnlessInvalid(ctx context.Context, c *child) error {
	write := func() invalidWrite {
		return invalidWrite{p.app.UID, p.app.Generation, c.String(), c.rendered(), p.settings(c), c.stored()}
	}
	if p.app.Status.Has(berthv1.ReasonInvalidSpec) {
		answer, _ := p.invalid.Get(write())
		if err, ok := answer.(error); ok {
			return err
		}
	}
	err := p.sync(ctx, c)
	if retry.Classify(err) == retry.Invalid {
		p.invalid.Set(write(), err, resyncInterval-5*time.Minute)
	}
	return err
}
