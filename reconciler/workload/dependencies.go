package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// awaitDependencies notes each dependency that is not ready, and says whether there is one.
func (p *pass) awaitDependencies(ctx context.Context) (waiting bool, err error) {
	for _, dependency := range p.app.Spec.DependsOn {
		problem := berthv1.Problem{
			Reason: berthv1.ReasonDependencyNotReady,
			Hint:   "The rollout starts once it is ready. To go ahead without it, remove it from dependsOn.",
		}
		switch resource := dependency.Resource; {
		case resource == nil:
			problem.Message, err = p.awaitApp(ctx, dependency.AppService)
		case slices.Contains(p.DependencyKinds, groupKind(resource)):
			problem.Message, err = p.awaitResource(ctx, resource)
		default:
			problem.Message = fmt.Sprintf("This cluster does not let apps wait for the kind %s.", groupKind(resource))
			problem.Hint = "Ask the cluster's operators to add it to the reconciler's --dependency-kinds, or remove it from dependsOn."
			p.fail(problem)
			return true, nil
		}
		if err != nil {
			return true, err
		}
		if problem.Message != "" {
			waiting = true
			p.note(problem)
		}
	}
	return waiting, nil
}

func groupKind(resource *berthv1.ResourceCondition) schema.GroupKind {
	return schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind).GroupKind()
}

// awaitApp says why an app is not ready, or returns "".
func (p *pass) awaitApp(ctx context.Context, name string) (string, error) {
	var other berthv1.AppService
	switch err := p.cluster.Get(ctx, client.ObjectKey{Namespace: p.app.Namespace, Name: name}, &other); {
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("Waiting for app %s, which does not exist.", name), nil
	case err != nil:
		return "", err
	case other.Status.State != berthv1.Ready || other.Status.ObservedGeneration != other.Generation || other.DeletionTimestamp != nil:
		return fmt.Sprintf("Waiting for app %s, which is not ready.", name), nil
	default:
		return "", nil
	}
}

// awaitResource is awaitApp for another operator's resource. It is read only
// while a rollout waits, so nothing of its kind is watched or cached.
func (p *pass) awaitResource(ctx context.Context, resource *berthv1.ResourceCondition) (string, error) {
	var object unstructured.Unstructured
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind))
	waiting := fmt.Sprintf("Waiting for %s %s", resource.Kind, resource.Name)
	switch err := p.cluster.live.Get(ctx, client.ObjectKey{Namespace: p.app.Namespace, Name: resource.Name}, &object); {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return waiting + ", which does not exist.", nil
	case err != nil:
		return "", fmt.Errorf("read %s %s: %w", resource.Kind, resource.Name, err)
	}
	var parsed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	// A status in another form has no conditions, which is what the message then says.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &parsed)
	kind := cmp.Or(resource.Condition, berthv1.ConditionReady)
	switch condition := meta.FindStatusCondition(parsed.Status.Conditions, kind); {
	case condition == nil:
		return fmt.Sprintf("%s, which has no condition %s.", waiting, kind), nil
	case condition.Status != metav1.ConditionTrue:
		return refusal.Shorten(fmt.Sprintf("%s, whose condition %s is %s: %s", waiting, kind, condition.Status, condition.Message)), nil
	case condition.ObservedGeneration != 0 && condition.ObservedGeneration < object.GetGeneration():
		return fmt.Sprintf("%s, whose condition %s is about an earlier generation.", waiting, kind), nil
	default:
		return "", nil
	}
}
