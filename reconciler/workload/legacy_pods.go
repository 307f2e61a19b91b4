package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// deploymentLegacy is what an adopted Deployment keeps.
type deploymentLegacy struct {
	// Replicas takes the place of the default count.
	Replicas *int32 `json:"replicas,omitempty"`
	// Unlabelled says that its pods lacked Berth's label, and so some still may.
	Unlabelled bool `json:"unlabelled,omitempty"`
	// Pods is nil if the spec's pods were not those that ran.
	Pods *podLegacy `json:"pods,omitempty"`
}

// podLegacy holds what Berth would have changed in a pod template of its own accord.
// Those changes wait for the first rollout that the spec calls for, as they would
// otherwise cause one.
type podLegacy struct {
	// Template and Config are hashes of the rendered template that this stands in for.
	Template string `json:"template"`
	Config   string `json:"config,omitempty"`

	// Name and Namespace mean nothing in a template, but many manifests have them.
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Labels and Annotations are those under berth.dev/, which an orphaned app leaves behind.
	Labels      map[string]string                 `json:"labels,omitempty"`
	Annotations map[string]string                 `json:"annotations,omitempty"`
	Spread      []corev1.TopologySpreadConstraint `json:"spread,omitempty"`
	// Containers and Volumes are names, in their order.
	Containers []string `json:"containers"`
	Volumes    []string `json:"volumes,omitempty"`
}

func (p *pass) honourDeployment(ctx context.Context, lacksConfig bool) (err error) {
	c := childOf[*appsv1.Deployment](p)
	desired, live := as[*appsv1.Deployment](c.desired), as[*appsv1.Deployment](c.live)
	legacy := recall[deploymentLegacy](p, c)
	if legacy == nil && c.adopting && p.pause() == nil {
		legacy = &deploymentLegacy{Replicas: live.Spec.Replicas, Unlabelled: live.Spec.Template.Labels[berthv1.LabelApp] == ""}
		legacy.Pods, err = p.takePods(ctx, desired, live)
	}
	if legacy == nil || err != nil {
		return err
	}
	if spec := p.app.Spec; spec.Replicas == nil && spec.Autoscaling == nil && len(spec.Storage) == 0 && !p.scaledByOthers && legacy.Replicas != nil {
		desired.Spec.Replicas = legacy.Replicas
	}
	template, config := hashTemplate(desired)
	switch pods := legacy.Pods; {
	case pods == nil || pods.Template != template || pods.Config != config && !lacksConfig:
	case live != nil && isRolledOut(live) && !pods.shapes(live):
		legacy.Pods = nil // The spec has come back, but the adopted pods are gone.
	default:
		pods.shape(desired)
	}
	bequeath(c, legacy)
	if legacy.Unlabelled {
		return p.selectWithoutLabel(ctx, desired, live)
	}
	return nil
}

// takePods returns nil if the pods must be replaced whatever Berth holds back.
func (p *pass) takePods(ctx context.Context, desired, live *appsv1.Deployment) (*podLegacy, error) {
	present := live.Spec.Template
	pods := &podLegacy{Labels: berthKeys(present.Labels), Annotations: berthKeys(present.Annotations), Spread: present.Spec.TopologySpreadConstraints}
	pods.Name, pods.Namespace = present.Name, present.Namespace
	pods.Template, pods.Config = hashTemplate(desired)
	for _, c := range present.Spec.Containers {
		pods.Containers = append(pods.Containers, c.Name)
	}
	for _, volume := range present.Spec.Volumes {
		pods.Volumes = append(pods.Volumes, volume.Name)
	}
	// Only the API server knows what its defaults and admission make of a template.
	shaped, trial := desired.DeepCopy(), live.DeepCopy()
	pods.shape(shaped)
	deployments.replace(trial, shaped)
	if err := p.cluster.Update(ctx, trial, client.DryRunAll); err != nil {
		return nil, fmt.Errorf("adopt Deployment %s: %w", live.Name, err)
	}
	if !equality.Semantic.DeepEqual(trial.Spec.Template, present) {
		return nil, nil
	}
	return pods, nil
}

// hashTemplate keeps the stamp of restartOnConfigChange apart, as it is unknown while a Secret is missing.
func hashTemplate(deployment *appsv1.Deployment) (template, config string) {
	pod := deployment.Spec.Template.DeepCopy()
	config = pod.Annotations[annotationConfig]
	delete(pod.Annotations, annotationConfig)
	return berthv1.Hash(pod), config
}

func (l *podLegacy) shape(deployment *appsv1.Deployment) {
	pod := &deployment.Spec.Template
	pod.Name, pod.Namespace = l.Name, l.Namespace
	pod.Labels, pod.Annotations = withoutBerthKeys(pod.Labels), withoutBerthKeys(pod.Annotations)
	maps.Copy(pod.Labels, l.Labels)
	maps.Copy(pod.Annotations, l.Annotations)
	pod.Spec.TopologySpreadConstraints = l.Spread
	slices.SortStableFunc(pod.Spec.Containers, func(a, b corev1.Container) int {
		return slices.Index(l.Containers, a.Name) - slices.Index(l.Containers, b.Name)
	})
	slices.SortStableFunc(pod.Spec.Volumes, func(a, b corev1.Volume) int {
		return slices.Index(l.Volumes, a.Name) - slices.Index(l.Volumes, b.Name)
	})
}

// shapes reports whether a Deployment still has the adopted shape.
func (l *podLegacy) shapes(deployment *appsv1.Deployment) bool {
	shaped := deployment.DeepCopy()
	l.shape(shaped)
	return equality.Semantic.DeepEqual(shaped.Spec.Template, deployment.Spec.Template)
}

func berthKeys(entries map[string]string) map[string]string {
	kept := maps.Clone(entries)
	for key := range withoutBerthKeys(entries) {
		delete(kept, key)
	}
	return kept
}

// selectWithoutLabel has the objects that find the app's pods by Berth's label use spec.selector.
func (p *pass) selectWithoutLabel(ctx context.Context, desired, live *appsv1.Deployment) error {
	for _, c := range p.children {
		if job := as[*batchv1.CronJob](c.desired); job != nil {
			if affinity := job.Spec.JobTemplate.Spec.Template.Spec.Affinity; affinity != nil {
				affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels = selector(p.app)
			}
		}
	}
	lacksLabel := func(labels map[string]string) bool { return labels[berthv1.LabelApp] == "" }
	if lacksLabel(desired.Spec.Template.Labels) || live != nil && slices.ContainsFunc(p.running.replicaSets, func(set appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(&set, live) && !isIdle(&set) && lacksLabel(set.Labels)
	}) {
		return p.widenBudget(ctx)
	}
	return nil
}

// loadUnlabelled reads the pods of an adopted Deployment while some lack Berth's
// label, and so are not in the cache.
func (p *pass) loadUnlabelled(ctx context.Context) error {
	live := liveChild[*appsv1.Deployment](p)
	if live == nil || len(p.app.Spec.Selector) == 0 {
		return nil
	}
	var cached int32
	for i := range p.running.pods {
		if pod := &p.running.pods[i]; pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed {
			cached++
		}
	}
	if live.Spec.Template.Labels[berthv1.LabelApp] != "" && cached >= live.Status.Replicas {
		return nil
	}
	var (
		replicaSets appsv1.ReplicaSetList
		pods        corev1.PodList
	)
	selected := []client.ListOption{client.InNamespace(p.app.Namespace), client.MatchingLabels(p.app.Spec.Selector)}
	if err := errors.Join(p.cluster.live.List(ctx, &replicaSets, selected...), p.cluster.live.List(ctx, &pods, selected...)); err != nil {
		return fmt.Errorf("read the adopted pods: %w", err)
	}
	p.running.replicaSets, p.running.pods = replicaSets.Items, pods.Items
	return nil
}
