// Package child knows the kinds of object that an app can have, who owns one, and
// how a desired object compares with the live one. It is pure.
package child

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// Child is one object of an app: what is asked of it, what exists, and what was last written.
type Child struct {
	Key
	Desired Object
	// Live is nil if the object does not exist. Change it with SetLive.
	Live Object
	// Last is the record of the last write, or zero if there is none.
	Last berthv1.Child
	// Rendered and Stored digest the desired and the live content.
	Rendered, Stored string
	// Settings digests what is asked besides the content. The generation cannot
	// stand in for it, because a change of labels makes none and a resume makes one.
	Settings string
}

// New pairs a desired object, which must no longer change, with the live one.
func New(app *berthv1.AppService, desired, live Object, last berthv1.Child) *Child {
	c := &Child{Key: KeyOf(desired), Desired: desired, Last: last, Rendered: KindOf(desired).Hash(desired)}
	c.Settings = berthv1.Hash(struct {
		Labels, Annotations map[string]string
		Replicas            *int32
		Autoscaling         *berthv1.Autoscaling
	}{desired.GetLabels(), desired.GetAnnotations(), app.Spec.Replicas, app.Spec.Autoscaling})
	if live != nil {
		c.SetLive(live)
	}
	return c
}

// SetLive takes the object as it has been read or written.
func (c *Child) SetLive(live Object) { c.Live, c.Stored = live, KindOf(live).Hash(live) }

// Exists is false of an object that is missing or being deleted.
func (c *Child) Exists() bool {
	return c != nil && c.Live != nil && c.Live.GetDeletionTimestamp() == nil
}

// HasContent reports whether the desired content was written and is still there.
func (c *Child) HasContent() bool { return c.Last.Rendered == c.Rendered && c.Last.Stored == c.Stored }

// Adjusted returns the live object with all that is desired of it but the content.
func (c *Child) Adjusted() Object {
	next := Clone(c.Live)
	metadata.Merge(next, c.Desired)
	metadata.Annotate(next, AnnotationPods, c.Live.GetAnnotations()[AnnotationPods]) // It describes the content, and changes only with that.
	SetOwners(next, c.Desired.GetOwnerReferences())
	KindOf(next).Adjust(next, c.Desired)
	return next
}

// Differs reports whether the content or the scale may need a write, without asking the API server.
func (c *Child) Differs() bool {
	if !c.Exists() || !c.HasContent() {
		return true
	}
	scaled := Clone(c.Live)
	KindOf(scaled).Adjust(scaled, c.Desired)
	return c.Last.Overruled != HashOfGap(c.Live, c.Adjusted()) && !equality.Semantic.DeepEqual(scaled, c.Live)
}

// HashOfGap digests how two versions of an object differ, or returns "" if they do not.
func HashOfGap(a, b Object) string {
	if equality.Semantic.DeepEqual(a, b) {
		return ""
	}
	// API types always have a JSON form.
	from, _ := json.Marshal(a)
	to, _ := json.Marshal(b)
	there, _ := jsonpatch.CreateMergePatch(from, to)
	back, _ := jsonpatch.CreateMergePatch(to, from)
	return berthv1.Hash([][]byte{there, back})
}
