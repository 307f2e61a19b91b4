package plan

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
)

// hold decides whether the spec is held back, and notes why.
func (p *planner) hold(plan Plan, missing missingConfig) (Hold, error) {
	deployment := ChildOf[*appsv1.Deployment](plan)
	switch value, set := p.app.Annotations[berthv1.AnnotationHandsOff]; {
	case set && value != "false":
		p.note(finding.New(reason.HandsOff, "Berth leaves the app's objects alone, as its AppService has the annotation %s.", berthv1.AnnotationHandsOff))
		return Paused, nil
	case p.app.Spec.Control.Paused:
		p.note(finding.New(reason.Paused, "Berth leaves the app's objects alone, as it is paused."))
		return Paused, nil
	case deployment.Live == nil && p.awaitsEarlierPod():
		return Waiting, nil
	case !startsRollout(deployment):
		return None, nil
	case (missing.forContainers || missing.toPull) && deployment.Live != nil && stopsOldPodsFirst(child.As[*appsv1.Deployment](deployment.Desired)), p.wouldLoseDisk(plan):
		return Waiting, nil
	case p.isUrgent(child.As[*appsv1.Deployment](deployment.Desired)):
		return None, nil
	default:
		return p.awaitDependencies()
	}
}

// isUrgent reports whether a rollback goes ahead of its dependencies, as the pods that it undoes would serve for as long as it waited.
// It does not if it would first stop a pod that serves, since the next one may need a dependency to start.
func (p *planner) isUrgent(desired *appsv1.Deployment) bool {
	live := p.seen.Stable().Deployment
	stopsService := stopsOldPodsFirst(desired) && live != nil && live.Status.AvailableReplicas > 0
	return p.app.Spec.Control.Rollback && p.app.Status.ReadyGeneration < p.app.AppGeneration() && !stopsService
}

// startsRollout reports whether the desired content has yet to be written.
func startsRollout(deployment *child.Child) bool {
	if deployment.Live == nil {
		// If it was deleted, this spec is the only one to make it from.
		return deployment.Last.Rendered == ""
	}
	// An AppService that was made again has no record.
	return cmp.Or(deployment.Last.Rendered, deployment.Live.GetAnnotations()[child.AnnotationRendered]) != deployment.Rendered
}

func stopsOldPodsFirst(deployment *appsv1.Deployment) bool {
	return deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
}

// awaitDependencies notes each dependency that is not ready.
func (p *planner) awaitDependencies() (Hold, error) {
	hold := None
	for i, dependency := range p.seen.Dependencies {
		asked := p.app.Spec.DependsOn[i]
		var why string
		switch {
		case dependency.Err != nil:
			return Waiting, dependency.Err
		case dependency.NotAllowed:
			kind := schema.FromAPIVersionAndKind(asked.Resource.APIVersion, asked.Resource.Kind).GroupKind()
			p.note(finding.New(reason.DependencyNotReady, "This cluster does not let apps wait for the kind %s.", kind).FatalIf(true).
				WithHint("Ask the cluster's operators to add it to the reconciler's --dependency-kinds, or remove it from dependsOn."))
			return Waiting, nil
		case asked.Resource == nil:
			why = awaitApp(asked.AppService, dependency.App)
		default:
			why = awaitResource(asked.Resource, dependency.Resource)
		}
		if why != "" {
			hold = Waiting
			p.note(finding.New(reason.DependencyNotReady, "Waiting for %s", why))
		}
	}
	return hold, nil
}

// awaitApp says why an app is not ready, or returns "".
func awaitApp(name string, app *berthv1.AppService) string {
	switch {
	case app == nil:
		return "app " + name + ", which does not exist."
	case app.Status.State != berthv1.Ready || !app.Observed() || app.DeletionTimestamp != nil:
		return "app " + name + ", which is not ready."
	default:
		return ""
	}
}

// awaitResource is awaitApp for another operator's resource.
func awaitResource(asked *berthv1.ResourceCondition, object *unstructured.Unstructured) string {
	name := asked.Kind + " " + asked.Name
	if object == nil {
		return name + ", which does not exist."
	}
	var parsed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	// A status in another form has no conditions, which is what the message then says.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &parsed)
	kind := cmp.Or(asked.Condition, berthv1.ConditionReady)
	switch condition := meta.FindStatusCondition(parsed.Status.Conditions, kind); {
	case condition == nil:
		return fmt.Sprintf("%s, which has no condition %s.", name, kind)
	case condition.Status != metav1.ConditionTrue:
		return fmt.Sprintf("%s, whose condition %s is %s: %s", name, kind, condition.Status, condition.Message)
	case condition.ObservedGeneration != 0 && condition.ObservedGeneration < object.GetGeneration():
		return fmt.Sprintf("%s, whose condition %s is about an earlier generation.", name, kind)
	default:
		return ""
	}
}
