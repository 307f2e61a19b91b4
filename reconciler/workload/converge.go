package workload

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// child is one object of an app.
type child struct {
	kind    kind
	desired client.Object
	// live is nil if the object does not exist.
	live client.Object
}

func (c *child) String() string { return c.kind.name() + " " + c.desired.GetName() }

// converge writes the objects that the spec asks for, and removes the rest.
func (p *pass) converge(ctx context.Context) error {
	if err := p.load(ctx, Render(p.app)); err != nil {
		return err
	}
	// Half an app would be worse than none: a Service could select a stranger's pods.
	if len(p.findings) > 0 {
		return nil
	}
	for _, child := range p.children {
		if err := p.sync(ctx, child); err != nil {
			return fmt.Errorf("write %s: %w", child, err)
		}
	}
	p.converged = !p.awaitsDeletion()
	return p.prune(ctx)
}

// load reads the present form of each desired object, and notes those that are
// someone else's.
func (p *pass) load(ctx context.Context, desired []client.Object) (err error) {
	for _, object := range desired {
		c := &child{kind: kindOf(object), desired: object}
		if c.live, err = fetch(ctx, p.cluster, client.ObjectKeyFromObject(object), c.kind.blank); err != nil {
			return fmt.Errorf("read %s: %w", c, err)
		}
		if c.live != nil && c.live.GetDeletionTimestamp() == nil && !owns(p.app, c.live) {
			p.findings = append(p.findings, finding{fatal: true, Problem: berthv1.Problem{
				Reason:  berthv1.ReasonNameConflict,
				Message: fmt.Sprintf("%s exists in namespace %s and does not belong to this app.", c, p.app.Namespace),
				Hint:    "Delete that object, or give the app another name.",
			}})
			continue
		}
		p.children = append(p.children, c)
	}
	return nil
}

// awaitsDeletion reports whether a child's name is held by an object on its way out.
func (p *pass) awaitsDeletion() bool {
	return slices.ContainsFunc(p.children, func(c *child) bool { return c.live != nil && c.live.GetDeletionTimestamp() != nil })
}

func (p *pass) prune(ctx context.Context) error {
	wanted := func(kind, name string) bool {
		return slices.ContainsFunc(p.children, func(c *child) bool { return c.kind.name() == kind && c.desired.GetName() == name })
	}
	objects, err := listAll(ctx, p.cluster, client.InNamespace(p.app.Namespace), client.MatchingFields{byApp: p.app.Name})
	if err != nil {
		return err
	}
	for _, object := range objects {
		if kind := kindOf(object); owns(p.app, object) && !wanted(kind.name(), object.GetName()) {
			if err := p.cluster.remove(ctx, object); err != nil {
				return fmt.Errorf("delete %s %s: %w", kind.name(), object.GetName(), err)
			}
		}
	}
	p.status.Children = slices.DeleteFunc(p.status.Children, func(record berthv1.Child) bool { return !wanted(record.Kind, record.Name) })
	return nil
}

// owns reports whether an object is the app's: by its owner reference, or by its
// annotation if an earlier AppService of the same app left it behind.
func owns(app *berthv1.AppService, object client.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && owner.UID == app.UID {
		return true
	}
	return object.GetAnnotations()[berthv1.AnnotationOwner] == app.Identity() && (owner == nil || isAppService(*owner))
}

func isAppService(owner metav1.OwnerReference) bool {
	return owner.Kind == berthv1.Kind && owner.APIVersion == berthv1.GroupVersion.String()
}

// setOwners replaces an object's references to AppServices, and keeps all others.
func setOwners(object client.Object, owners []metav1.OwnerReference) {
	others := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), isAppService)
	object.SetOwnerReferences(append(slices.Clone(owners), others...))
}
