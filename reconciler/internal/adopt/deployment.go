package adopt

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// deploymentFields is what an adopted Deployment keeps.
type deploymentFields struct {
	// Replicas takes the place of the default count.
	Replicas *int32 `json:"replicas,omitempty"`
	// Unlabelled says that its pods lacked Berth's label, and so some still may.
	Unlabelled bool `json:"unlabelled,omitempty"`
	// Pods is nil if the spec's pods were not those that ran.
	Pods *podFields `json:"pods,omitempty"`
}

// podFields holds what Berth would have changed in a pod template of its own accord.
// Those changes wait for the first rollout that the spec calls for, as they would
// otherwise cause one.
type podFields struct {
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

func (a Adoption) deploymentFields(desired, live *appsv1.Deployment) *deploymentFields {
	kept := &deploymentFields{Replicas: live.Spec.Replicas, Unlabelled: live.Spec.Template.Labels[berthv1.LabelApp] == ""}
	if a.Seen.Stable().Options != nil {
		kept.Pods = podFieldsOf(live)
		kept.Pods.Template, kept.Pods.Config = render.HashPods(desired)
	}
	return kept
}

func (a Adoption) preserveDeployment(kept *deploymentFields, desired *appsv1.Deployment) {
	if spec := a.App.Spec; spec.Replicas == nil && spec.Autoscaling == nil && len(spec.Storage) == 0 && !a.ScaledByOthers && kept.Replicas != nil {
		desired.Spec.Replicas = kept.Replicas
	}
	template, config := render.HashPods(desired)
	switch pods := kept.Pods; {
	case pods == nil || pods.Template != template || pods.Config != config && !a.LacksConfig:
	case !a.KeepsPods:
		kept.Pods = nil // The spec has come back, but the adopted pods are gone.
	default:
		pods.applyTo(desired)
	}
}

func podFieldsOf(live *appsv1.Deployment) *podFields {
	present := live.Spec.Template
	pods := &podFields{Labels: berthKeys(present.Labels), Annotations: berthKeys(present.Annotations), Spread: present.Spec.TopologySpreadConstraints}
	pods.Name, pods.Namespace = present.Name, present.Namespace
	for _, c := range present.Spec.Containers {
		pods.Containers = append(pods.Containers, c.Name)
	}
	for _, volume := range present.Spec.Volumes {
		pods.Volumes = append(pods.Volumes, volume.Name)
	}
	return pods
}

// ShapeLike returns a copy of desired without the changes that Berth would make to
// the live Deployment's pods of its own accord.
func ShapeLike(desired, live *appsv1.Deployment) *appsv1.Deployment {
	shaped := desired.DeepCopy()
	podFieldsOf(live).applyTo(shaped)
	return shaped
}

func (f *podFields) applyTo(deployment *appsv1.Deployment) {
	pod := &deployment.Spec.Template
	pod.Name, pod.Namespace = f.Name, f.Namespace
	pod.Labels, pod.Annotations = metadata.WithoutBerthKeys(pod.Labels), metadata.WithoutBerthKeys(pod.Annotations)
	maps.Copy(pod.Labels, f.Labels)
	maps.Copy(pod.Annotations, f.Annotations)
	pod.Spec.TopologySpreadConstraints = f.Spread
	slices.SortStableFunc(pod.Spec.Containers, func(a, b corev1.Container) int {
		return slices.Index(f.Containers, a.Name) - slices.Index(f.Containers, b.Name)
	})
	slices.SortStableFunc(pod.Spec.Volumes, func(a, b corev1.Volume) int {
		return slices.Index(f.Volumes, a.Name) - slices.Index(f.Volumes, b.Name)
	})
}

func berthKeys(entries map[string]string) map[string]string {
	kept := maps.Clone(entries)
	for key := range metadata.WithoutBerthKeys(entries) {
		delete(kept, key)
	}
	return kept
}

// selectWithoutLabel has the objects that find the app's pods by Berth's label use spec.selector.
func (a Adoption) selectWithoutLabel(desired []child.Object) []child.Object {
	for _, object := range desired {
		if job, ok := object.(*batchv1.CronJob); ok && job.Spec.JobTemplate.Spec.Template.Spec.Affinity != nil {
			terms := job.Spec.JobTemplate.Spec.Template.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
			terms[0].LabelSelector.MatchLabels = render.Selector(a.App)
		}
	}
	w, budget := a.Seen.Stable(), child.First[*policyv1.PodDisruptionBudget](desired)
	lacksLabel := func(labels map[string]string) bool { return labels[berthv1.LabelApp] == "" }
	hasUnlabelledPods := lacksLabel(child.First[*appsv1.Deployment](desired).Spec.Template.Labels) ||
		slices.ContainsFunc(w.Active(), func(set *appsv1.ReplicaSet) bool { return lacksLabel(set.Labels) })
	if budget == nil || !hasUnlabelledPods {
		return desired
	}
	// The wider selector can take in a pod that has another budget, such as a canary, and then could not be evicted.
	budget.Spec.Selector.MatchLabels = render.Selector(a.App)
	for i := range a.Seen.Budgets {
		other := &a.Seen.Budgets[i]
		if other.Name != budget.Name && slices.ContainsFunc(w.Pods, func(pod corev1.Pod) bool { return snapshot.Covers(other, pod.Labels) }) {
			return slices.DeleteFunc(desired, child.Is[*policyv1.PodDisruptionBudget])
		}
	}
	return desired
}
