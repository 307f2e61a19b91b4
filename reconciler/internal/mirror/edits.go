package mirror

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// remember sees every event of an AppService, so that making one again can be
// told from making it for the first time. It filters nothing.
func (c *Controller) remember(object client.Object) bool {
	switch app, _ := object.(*berthv1.AppService); {
	case app == nil || !app.Mirrored():
	case app.Spec.Control.Deletion != nil:
		c.existed.Delete(app.IntentUID())
	default:
		c.existed.Store(app.IntentUID(), nil)
	}
	return true
}

// wasEdited tells a hand edit from a new intent, given two AppServices that differ.
// The seal does not cover labels and annotations, but a new intent has a new seal.
func wasEdited(present, desired *berthv1.AppService) bool {
	return !present.Sealed() || present.Annotations[berthv1.AnnotationSeal] == desired.Annotations[berthv1.AnnotationSeal]
}
