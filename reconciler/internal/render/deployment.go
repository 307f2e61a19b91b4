package render

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

const defaultDeadlineSeconds = 600

func renderDeployment(app *berthv1.AppService) (*appsv1.Deployment, error) {
	pod, err := renderPod(app)
	if err != nil {
		return nil, err
	}
	replicas, _ := ReplicaRange(app)
	rollout := rolloutOf(app)
	minReady := ptr.Deref(rollout.MinReadySeconds, 0)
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
			Selector:                &metav1.LabelSelector{MatchLabels: Selector(app)},
			Template:                pod,
			Strategy:                strategy,
			MinReadySeconds:         minReady,
			ProgressDeadlineSeconds: new(cmp.Or(rollout.DeadlineSeconds, defaultDeadlineSeconds+minReady)),
		},
	}, nil
}
