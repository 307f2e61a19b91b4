// Package workload is the operator: it turns each AppService into Kubernetes
// objects, keeps them so, and says in its status how they are doing. It knows
// nothing of Berth's server.
package workload

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// +kubebuilder:rbac:groups=berth.dev,resources=appservices,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=berth.dev,resources=appservices/status;appservices/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Controller reconciles AppServices.
type Controller struct {
	cluster *cluster
	events  events.EventRecorder
}

// byApp indexes cached objects by their app's name.
const byApp = "app"

// New adds the controller to a manager whose cache was made with [CacheOptions].
func New(ctx context.Context, manager ctrl.Manager) (*Controller, error) {
	c := &Controller{
		cluster: newCluster(manager.GetClient(), manager.GetAPIReader()),
		events:  manager.GetEventRecorder("berth"),
	}
	builder := ctrl.NewControllerManagedBy(manager).Named("workload").For(&berthv1.AppService{}).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 8,
			ReconciliationTimeout:   time.Minute,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, time.Minute),
		})
	for _, object := range watched() {
		if err := manager.GetFieldIndexer().IndexField(ctx, object, byApp, func(object client.Object) []string {
			return []string{object.GetLabels()[berthv1.LabelApp]}
		}); err != nil {
			return nil, err
		}
		builder.Watches(object, handler.EnqueueRequestsFromMapFunc(appOf))
	}
	return c, builder.Complete(c)
}

// watched returns a blank object of each kind that belongs to an app.
func watched() []client.Object {
	objects := []client.Object{&corev1.Pod{}, &appsv1.ReplicaSet{}}
	for _, kind := range kinds {
		objects = append(objects, kind.blank())
	}
	return objects
}

func appOf(_ context.Context, object client.Object) []ctrl.Request {
	name := object.GetLabels()[berthv1.LabelApp]
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}}
}

// CacheOptions keeps only Berth's own objects in memory, and of those only what
// it reads, however much else runs in the cluster.
func CacheOptions() cache.Options {
	ours, err := labels.Parse(berthv1.LabelApp)
	if err != nil {
		panic(err) // The selector is a constant.
	}
	options := cache.Options{
		SyncPeriod:                  new(30 * time.Minute),
		DefaultTransform:            slim,
		ReaderFailOnMissingInformer: true,
		ByObject:                    map[client.Object]cache.ByObject{},
	}
	for _, object := range watched() {
		options.ByObject[object] = cache.ByObject{Label: ours}
	}
	return options
}

func slim(cached any) (any, error) {
	switch object := cached.(type) {
	case *corev1.Pod:
		object.Spec, object.Annotations = corev1.PodSpec{}, nil
	case *appsv1.ReplicaSet:
		object.Spec = appsv1.ReplicaSetSpec{}
	}
	if object, ok := cached.(client.Object); ok {
		object.SetManagedFields(nil)
	}
	return cached, nil
}
