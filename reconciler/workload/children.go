package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// child is one object of an app.
type child struct {
	kind    kind
	desired client.Object
	// live is nil if the object does not exist.
	live client.Object
	// adopting says that live is not yet the app's, and is to become so.
	adopting bool

	renderedHash, storedHash string
	// hashed is the live object that storedHash is of.
	hashed client.Object
}

// rendered digests the desired content. It is worked out once, so only after adapt.
func (c *child) rendered() string {
	if c.renderedHash == "" {
		c.renderedHash = c.kind.hash(c.desired)
	}
	return c.renderedHash
}

// stored digests the live content, or returns "" if there is none.
func (c *child) stored() string {
	if c.hashed != c.live {
		c.hashed, c.storedHash = c.live, c.kind.hash(c.live)
	}
	return c.storedHash
}

func (c *child) String() string { return c.kind.name() + " " + c.desired.GetName() }

// load reads the present form of each desired object. It says whether the app
// can have them all, and notes why not.
func (p *pass) load(ctx context.Context, desired []client.Object) (whole bool, err error) {
	if first[*gatewayv1.HTTPRoute](desired) != nil {
		if err := p.lookForGateways(ctx); err != nil {
			return false, err
		}
	}
	whole = true
	for _, object := range desired {
		c := &child{kind: kindOf(object), desired: object}
		if c.kind.name() == httpRoutes.name() && !p.hasGateways.Load() {
			whole = false
			p.fail(berthv1.Problem{
				Reason:  berthv1.ReasonRoutingUnavailable,
				Message: "The environment's routing names a Gateway, but the cluster does not have the Gateway API.",
				Hint:    "Ask the cluster's operators to install it, or change the environment's routing.",
			})
			continue
		}
		if c.live, err = fetch(ctx, p.cluster, client.ObjectKeyFromObject(object), c.kind.blank); err != nil {
			return false, fmt.Errorf("read %s: %w", c, err)
		}
		if c.adopting = c.live != nil && c.live.GetDeletionTimestamp() == nil && !owns(p.app, c.live); c.adopting {
			if problem := p.conflict(c, desired); problem != nil {
				whole = false
				p.fail(*problem)
				continue
			}
		}
		p.children = append(p.children, c)
	}
	return whole, nil
}

// childOf returns the app's first child of one kind, or nil.
func childOf[T client.Object](p *pass) *child {
	for _, c := range p.children {
		if _, ok := c.desired.(T); ok {
			return c
		}
	}
	return nil
}

// liveChild returns that child's object, or nil if it does not exist or is on its way out.
func liveChild[T client.Object](p *pass) (none T) {
	if c := childOf[T](p); c != nil && c.live != nil && c.live.GetDeletionTimestamp() == nil {
		return as[T](c.live)
	}
	return none
}

func (p *pass) wants(kind, name string) bool {
	return slices.ContainsFunc(p.children, func(c *child) bool { return c.kind.name() == kind && c.desired.GetName() == name })
}

// awaitsDeletion notes each child whose name is held by an object on its way
// out, and says whether there is one.
func (p *pass) awaitsDeletion() (waiting bool) {
	for _, c := range p.children {
		if c.live == nil || c.live.GetDeletionTimestamp() == nil {
			continue
		}
		hint := "Berth makes it again once it is gone. If that takes long, ask the cluster's operators about its finalizers."
		if isClaim(c.live) {
			hint = "It goes when no pod uses it, and an empty disk takes its place. If a pod still does, copy the data now."
		}
		waiting = true
		p.note(berthv1.Problem{Reason: berthv1.ReasonObjectTerminating, Message: fmt.Sprintf("%s is being deleted.", c), Hint: hint})
	}
	return waiting
}

// running is what Kubernetes has made from an app's children. It points into
// the cache, and must not be changed.
type running struct {
	replicaSets []appsv1.ReplicaSet
	pods        []corev1.Pod
	jobs        []batchv1.Job
}

func (p *pass) loadRunning(ctx context.Context) error {
	var (
		replicaSets appsv1.ReplicaSetList
		pods        corev1.PodList
		jobs        batchv1.JobList
	)
	err := errors.Join(p.cluster.List(ctx, &replicaSets, p.ofApp()...), p.cluster.List(ctx, &pods, p.ofApp()...), p.cluster.List(ctx, &jobs, p.ofApp()...))
	p.running = running{replicaSets.Items, pods.Items, jobs.Items}
	return err
}

// ofApp selects the app's objects in the cache, without copying them.
func (p *pass) ofApp() []client.ListOption {
	return []client.ListOption{client.InNamespace(p.app.Namespace), client.MatchingFields{byApp: p.app.Name}, client.UnsafeDisableDeepCopy}
}

// owns reports whether an object is the app's: by its owner reference, or by its
// annotation if it is storage or an earlier AppService of the same app left it behind.
func owns(app *berthv1.AppService, object client.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && owner.UID == app.UID {
		return true
	}
	mark := app.Identity()
	if isClaim(object) {
		mark = storageOwner(app)
	}
	return object.GetAnnotations()[berthv1.AnnotationOwner] == mark && (owner == nil || isAppService(*owner))
}

func isAppService(owner metav1.OwnerReference) bool {
	return owner.Kind == berthv1.Kind && owner.APIVersion == berthv1.GroupVersion.String()
}

// setOwners replaces an object's references to AppServices, and keeps all others.
func setOwners(object client.Object, owners []metav1.OwnerReference) {
	others := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), isAppService)
	object.SetOwnerReferences(append(slices.Clone(owners), others...))
}
