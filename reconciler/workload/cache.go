package workload

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// CacheOptions keeps only Berth's own objects in memory, and of those only what
// it reads, however much else runs in the cluster. The exceptions are autoscalers
// and disruption budgets, where Berth gives way to other people's.
func CacheOptions(namespaces []string) cache.Options {
	ours, err := labels.Parse(berthv1.LabelApp)
	if err != nil {
		panic(err) // The selector is a constant.
	}
	all := cache.ByObject{Label: labels.Everything()}
	return cache.Options{
		DefaultNamespaces:           limitedTo(namespaces),
		DefaultLabelSelector:        ours,
		DefaultTransform:            slim,
		SyncPeriod:                  new(30 * time.Minute),
		ReaderFailOnMissingInformer: true,
		ByObject: map[client.Object]cache.ByObject{
			&berthv1.AppService{}:                    all,
			&autoscalingv2.HorizontalPodAutoscaler{}: all,
			&policyv1.PodDisruptionBudget{}:          all,
		},
	}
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

func slim(cached any) (any, error) {
	switch object := cached.(type) {
	case *corev1.Pod:
		object.Spec, object.Annotations = corev1.PodSpec{Containers: []corev1.Container{{Ports: portsOf(object)}}}, nil
	case *appsv1.ReplicaSet:
		object.Spec = appsv1.ReplicaSetSpec{Replicas: object.Spec.Replicas}
	case *batchv1.Job:
		object.Spec = batchv1.JobSpec{}
	case *metav1.PartialObjectMetadata:
		// This is a Secret or a ConfigMap, and kubectl keeps a copy of its data in an annotation.
		object.ObjectMeta = metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, UID: object.UID, ResourceVersion: object.ResourceVersion}
	}
	if object, ok := cached.(client.Object); ok {
		object.SetManagedFields(nil)
	}
	return cached, nil
}
