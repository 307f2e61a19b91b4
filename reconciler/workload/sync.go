package workload

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// sync makes one object what the spec asks for, with no write if it already is.
//
// It replaces the object's content as a whole. Server-side apply would keep a
// variable that was added by hand, and cannot repair an edited Service port or
// switch a Deployment to Recreate.
func (p *pass) sync(ctx context.Context, c *child) error {
	switch {
	case c.live == nil:
		return p.create(ctx, c)
	case c.live.GetDeletionTimestamp() != nil:
		return nil
	case c.kind.needsRecreating(c.live, c.desired):
		// Its removal brings the next pass, which creates it.
		err := p.cluster.remove(ctx, c.live)
		c.live.SetDeletionTimestamp(new(metav1.Now()))
		return err
	}
	next, err := p.withContent(ctx, c, c.adjusted())
	if err != nil {
		return err
	}
	if p.isWorthWriting(c, next) {
		if err := p.cluster.update(ctx, next); err != nil {
			return err
		}
		p.noteRepair(c, next)
		c.live = next
	}
	p.record(c)
	return nil
}

// isWorthWriting asks only once in a generation for what admission overrules.
func (p *pass) isWorthWriting(c *child, next client.Object) bool {
	gap := hashOfGap(c.live, next)
	return gap != "" && (gap != p.lastWrite(c).Overruled || !p.isObserved())
}

// adjusted returns the live object with all that is desired of it but the content.
func (c *child) adjusted() client.Object {
	next := clone(c.live)
	metadata.Merge(next, c.desired)
	setOwners(next, c.desired.GetOwnerReferences())
	c.kind.adjust(next, c.desired)
	return next
}

// hashOfGap digests how two versions of an object differ, or returns "" if they do not.
func hashOfGap(a, b client.Object) string {
	if equality.Semantic.DeepEqual(a, b) {
		return ""
	}
	// API types always have a JSON form.
	there, _ := client.MergeFrom(a).Data(b)
	back, _ := client.MergeFrom(b).Data(a)
	return berthv1.Hash([][]byte{there, back})
}

func (p *pass) create(ctx context.Context, c *child) error {
	object := clone(c.desired)
	metadata.Merge(object, c.desired)
	c.kind.replace(object, c.desired)
	if err := p.cluster.create(ctx, object); err != nil {
		return err
	}
	p.noteRepair(c, object)
	c.live = object
	p.record(c)
	return nil
}

// withContent returns next with the desired content, or as it is if the API
// server would only turn that content back into what it has.
func (p *pass) withContent(ctx context.Context, c *child, next client.Object) (client.Object, error) {
	last, present := p.lastWrite(c), c.stored()
	rendered := c.rendered()
	if last.Rendered == rendered && last.Stored == present {
		return next, nil
	}
	replaced := clone(next)
	c.kind.replace(replaced, c.desired)
	if last.Rendered != rendered && last.Rendered != "" {
		return replaced, nil
	}
	// Only the API server can tell drift from its defaults and admission's changes.
	trial := clone(replaced)
	if err := p.cluster.Update(ctx, trial, client.DryRunAll); err != nil {
		return nil, err
	}
	if c.kind.hash(trial) == present {
		next.SetAnnotations(replaced.GetAnnotations()) // An adopted object lacks the notes that replace keeps there.
		return next, nil
	}
	return replaced, nil
}

// differs reports whether an object's content or scale may need a write, without
// asking the API server.
func (p *pass) differs(c *child) bool {
	if c.live == nil || c.live.GetDeletionTimestamp() != nil {
		return true
	}
	last, now, scaled := p.lastWrite(c), p.describe(c), clone(c.live)
	c.kind.adjust(scaled, c.desired)
	return last.Rendered != now.Rendered || last.Stored != now.Stored ||
		last.Overruled != now.Overruled && !equality.Semantic.DeepEqual(scaled, c.live)
}

func (p *pass) recordIndex(c *child) int {
	return slices.IndexFunc(p.status.Children, func(record berthv1.Child) bool {
		return record.Kind == c.kind.name() && record.Name == c.desired.GetName()
	})
}

func (p *pass) lastWrite(c *child) berthv1.Child {
	if i := p.recordIndex(c); i >= 0 {
		return p.status.Children[i]
	}
	return berthv1.Child{}
}

// describe returns the record of an object as it is now, taken to be the result of a write.
func (p *pass) describe(c *child) berthv1.Child {
	return berthv1.Child{
		Kind: c.kind.name(), Name: c.desired.GetName(), Settings: p.settings(c),
		Rendered: c.rendered(), Stored: c.stored(), Overruled: hashOfGap(c.live, c.adjusted()),
		Legacy: c.desired.GetAnnotations()[annotationLegacy],
	}
}

func (p *pass) record(c *child) {
	record := p.describe(c)
	if i := p.recordIndex(c); i >= 0 {
		p.status.Children[i] = record
	} else {
		p.status.Children = append(p.status.Children, record)
	}
}

func clone[T client.Object](object T) T {
	copied, _ := object.DeepCopyObject().(T)
	return copied
}
