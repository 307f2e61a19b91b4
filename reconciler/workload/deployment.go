package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

const (
	defaultDeadlineSeconds = 600
	// annotationRendered holds the hash of the content that was last written.
	annotationRendered = "berth.dev/rendered"
)

func renderDeployment(app *berthv1.AppService) (*appsv1.Deployment, error) {
	pod, err := renderPod(app)
	if err != nil {
		return nil, err
	}
	replicas, _ := replicaRange(app)
	rollout := ptr.Deref(app.Spec.Rollout, berthv1.Rollout{})
	strategy := appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType}
	if len(app.Spec.Storage) > 0 {
		strategy.Type = appsv1.RecreateDeploymentStrategyType
	}
	strategy.Type = cmp.Or(appsv1.DeploymentStrategyType(rollout.Strategy), strategy.Type)
	if rollout.MaxSurge != nil || rollout.MaxUnavailable != nil {
		strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: rollout.MaxSurge, MaxUnavailable: rollout.MaxUnavailable}
	}
	return &appsv1.Deployment{
		ObjectMeta: objectMeta(app, app.Name),
		Spec: appsv1.DeploymentSpec{
			Replicas:                &replicas,
			Selector:                &metav1.LabelSelector{MatchLabels: selector(app)},
			Template:                pod,
			Strategy:                strategy,
			MinReadySeconds:         rollout.MinReadySeconds,
			ProgressDeadlineSeconds: new(cmp.Or(rollout.DeadlineSeconds, defaultDeadlineSeconds+rollout.MinReadySeconds)),
		},
	}, nil
}

// The scale is kept apart from the content, so that scaling sends the pod
// template back untouched and cannot restart anything.
var deployments = kindFor[*appsv1.Deployment, *appsv1.DeploymentList]{
	hashOf: hashDeployment,
	replaceIn: func(next, desired *appsv1.Deployment) {
		metadata.Annotate(next, annotationRendered, hashDeployment(desired))
		before := next.Spec
		next.Spec = desired.Spec
		next.Spec.Replicas = before.Replicas
		keepOthersPodMetadata(next, before.Template.ObjectMeta)
	},
	adjustIn: func(next, desired *appsv1.Deployment) {
		next.Spec.Replicas = desired.Spec.Replicas
	},
}

func hashDeployment(deployment *appsv1.Deployment) string {
	spec := deployment.Spec
	spec.Replicas = nil
	return berthv1.Hash(spec)
}

// keepOthersPodMetadata carries over what others put on the pod template, such
// as the stamp of kubectl rollout restart. Dropping it would restart the pods.
// Which keys are ours is noted on the Deployment, where it restarts nothing.
func keepOthersPodMetadata(next *appsv1.Deployment, before metav1.ObjectMeta) {
	merge := func(entries *map[string]string, present map[string]string, note string) {
		var own string
		*entries, own = metadata.MergeKeys(withoutBerthKeys(present), *entries, next.Annotations[note])
		metadata.Annotate(next, note, own)
	}
	merge(&next.Spec.Template.Labels, before.Labels, "berth.dev/pod-labels")
	merge(&next.Spec.Template.Annotations, before.Annotations, "berth.dev/pod-annotations")
}
