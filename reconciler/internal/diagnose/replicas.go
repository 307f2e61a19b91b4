package diagnose

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// hasOldPods reports whether the Deployment's template is not the spec's, as that is held back or was refused.
func (p Pass) hasOldPods(deployment *child.Child) bool {
	return p.Plan.ChangesPods && !deployment.HasContent()
}

func (p Pass) countReplicas(w snapshot.Workload, deployment *child.Child) berthv1.ReplicaCounts {
	counts := berthv1.ReplicaCounts{Desired: *child.As[*appsv1.Deployment](deployment.Desired).Spec.Replicas}
	if w.Deployment == nil {
		return counts
	}
	status := w.Deployment.Status
	counts.Ready, counts.Available, counts.Current = status.ReadyReplicas, status.AvailableReplicas, status.Replicas
	if current := w.Current(); current != nil && child.KeepsOldPods(w.Deployment) {
		counts.Available = min(counts.Ready, counts.Available+w.Available(current, p.Seen.Time)-current.Status.AvailableReplicas)
	}
	if !p.hasOldPods(deployment) {
		counts.Updated = w.UpdatedPods()
	}
	// Kubernetes counts a crashing pod in each moment that it is up.
	var steady, crashing int32
	for _, set := range w.Active() {
		for _, pod := range w.PodsOf(set) {
			if len(snapshot.RestartingContainers(p.Seen.Time, pod)) > 0 {
				crashing++
			} else if snapshot.ReadySince(pod) != nil {
				steady++
			}
		}
	}
	if crashing > 0 {
		counts.Ready, counts.Available = steady, min(counts.Available, steady)
	}
	return counts
}

// checkImages returns the digest that the spec's pods run. If they differ, it is that of the oldest, which was tested first.
func (p Pass) checkImages(w snapshot.Workload, deployment *child.Child) (digest string, _ []finding.Finding) {
	if w.Deployment == nil || p.hasOldPods(deployment) {
		return "", nil
	}
	// Someone may have set another image by hand, while the app is paused.
	main := ptr.Deref(render.MainOf(p.App, &w.Deployment.Spec.Template.Spec), corev1.Container{})
	if main.Image != p.App.Spec.Image && !strings.HasPrefix(main.Image, p.App.Spec.Image+"@") {
		return "", nil
	}
	switch digests := snapshot.Digests(w.PodsOf(w.Current()), main.Name, main.Image); {
	case len(digests) == 0:
		return "", nil
	case len(digests) == 1 || strings.Contains(main.Image, "@"):
		// One image can have several digests, such as that of its index. Pods that name one all run the same bytes.
		_, named, _ := strings.Cut(main.Image, "@")
		return cmp.Or(named, digests[0]), nil
	default:
		return digests[0], []finding.Finding{finding.New(reason.MixedImages,
			"The pods run %d different images under the name %s: %s.", len(digests), main.Image, strings.Join(digests, ", ")).In(main.Name)}
	}
}

// checkAutoscaling looks at pods, as admission may give them requests, or a container without any.
func (p Pass) checkAutoscaling(w snapshot.Workload) []finding.Finding {
	autoscaler, pods := plan.ChildOf[*autoscalingv2.HorizontalPodAutoscaler](p.Plan), w.PodsOf(w.Current())
	if autoscaler == nil || len(pods) == 0 {
		return nil
	}
	for _, metric := range child.As[*autoscalingv2.HorizontalPodAutoscaler](autoscaler.Desired).Spec.Metrics {
		for _, c := range pods[0].Spec.Containers {
			if _, ok := c.Resources.Requests[metric.Resource.Name]; ok {
				continue
			}
			f := finding.New(reason.AutoscalingInactive, "Container %s requests no %s, so the autoscaler has nothing to measure its use against.", c.Name, metric.Resource.Name)
			if path, inSpec := render.ContainerPath(p.App, c.Name); inSpec {
				f = f.WithHint("Set %sresources.requests.%s.", path, metric.Resource.Name)
			}
			return []finding.Finding{f.In(c.Name)}
		}
	}
	return nil
}
