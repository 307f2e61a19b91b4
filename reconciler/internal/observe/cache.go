package observe

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/informers"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// ResyncInterval is how often every app is looked at, in case an event was missed.
const ResyncInterval = 30 * time.Minute

// CacheOptions keeps only Berth's own objects in memory, and of those only what
// it reads, however much else runs in the cluster. The exceptions are autoscalers
// and disruption budgets, where Berth gives way to other people's.
func CacheOptions(namespaces []string, factory *informers.Factory) cache.Options {
	ours, copies := labelled(berthv1.LabelApp), labelled(render.LabelSecret)
	all := cache.ByObject{Label: labels.Everything()}
	return cache.Options{
		DefaultNamespaces:           limitedTo(namespaces),
		DefaultLabelSelector:        ours,
		DefaultTransform:            slim,
		SyncPeriod:                  new(ResyncInterval),
		ReaderFailOnMissingInformer: true,
		NewInformer:                 factory.New,
		ByObject: map[client.Object]cache.ByObject{
			&berthv1.AppService{}:                    all,
			&autoscalingv2.HorizontalPodAutoscaler{}: all,
			&corev1.Secret{}:                         {Label: copies},
			&policyv1.PodDisruptionBudget{}:          all,
		},
	}
}

// UnplacedRunOptions are for a second cache, of the pods of tasks and migrations that have no node yet.
func UnplacedRunOptions(namespaces []string) cache.Options {
	return cache.Options{
		DefaultNamespaces:    limitedTo(namespaces),
		DefaultLabelSelector: labelled(render.LabelTaskKind),
		DefaultFieldSelector: fields.OneTermEqualSelector("spec.nodeName", ""),
	}
}

func labelled(key string) labels.Selector {
	selector, err := labels.Parse(key)
	if err != nil {
		panic(err) // The key is a constant.
	}
	return selector
}

// limitedTo returns nil, which is every namespace, if there are none.
func limitedTo(namespaces []string) (configs map[string]cache.Config) {
	for _, namespace := range namespaces {
		if configs == nil {
			configs = map[string]cache.Config{}
		}
		configs[namespace] = cache.Config{}
	}
	return configs
}

func slim(cached any) (_ any, err error) {
	switch object := cached.(type) {
	case *corev1.Pod:
		slimPod(object)
	case *appsv1.ReplicaSet:
		err = slimReplicaSet(object)
	case *batchv1.Job:
		if snapshot.RunEnd(object) != nil {
			object.Spec = batchv1.JobSpec{}
		}
	}
	if object, ok := cached.(client.Object); ok {
		object.SetManagedFields(nil)
	}
	return cached, err
}

func slimPod(pod *corev1.Pod) {
	pod.Labels, pod.Annotations = only(pod.Labels, berthv1.LabelApp, berthv1.LabelCanaryOf, render.LabelFiles), noteCopies(pod)
	slim := corev1.PodSpec{NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork}
	for _, c := range pod.Spec.Containers {
		slim.Containers = append(slim.Containers, corev1.Container{Name: c.Name, Image: c.Image, Ports: c.Ports, Resources: corev1.ResourceRequirements{Requests: c.Resources.Requests}})
	}
	for _, c := range pod.Spec.InitContainers {
		slim.InitContainers = append(slim.InitContainers, corev1.Container{Name: c.Name, Image: c.Image})
	}
	status := pod.Status
	pod.Spec, pod.Status = slim, corev1.PodStatus{
		Phase: status.Phase, Reason: status.Reason, Message: status.Message, StartTime: status.StartTime, Conditions: status.Conditions,
		InitContainerStatuses: slimStatuses(status.InitContainerStatuses), ContainerStatuses: slimStatuses(status.ContainerStatuses),
	}
	if since := snapshot.ReadySince(pod); since != nil {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: *since}}
	}
}

func slimStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	for i, c := range statuses {
		statuses[i] = corev1.ContainerStatus{
			Name: c.Name, ContainerID: c.ContainerID, ImageID: c.ImageID, Ready: c.Ready, Started: c.Started,
			RestartCount: c.RestartCount, State: c.State, LastTerminationState: c.LastTerminationState,
		}
	}
	return statuses
}

func only(entries map[string]string, keys ...string) map[string]string {
	kept := map[string]string{}
	for _, key := range keys {
		if value, ok := entries[key]; ok {
			kept[key] = value
		}
	}
	return kept
}
