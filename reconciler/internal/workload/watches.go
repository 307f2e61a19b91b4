package workload

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/observe"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// byDependency is the index that finds AppServices by the apps that they wait for.
const byDependency = "dependency"

func (c *Controller) startWatches(ctx context.Context) error {
	index := c.manager.GetFieldIndexer()
	errs := []error{
		index.IndexField(ctx, &berthv1.AppService{}, byDependency, dependencies),
		index.IndexField(ctx, &autoscalingv2.HorizontalPodAutoscaler{}, observe.ByTarget, func(hpa client.Object) []string { return []string{snapshot.ScaleTarget(hpa)} }),
		c.controller.Watch(source.Kind(c.manager.GetCache(), &berthv1.AppService{}, handler.TypedFuncs[*berthv1.AppService, ctrl.Request]{CreateFunc: c.prioritizeUnobserved})),
		c.watch(&berthv1.AppService{}, c.dependents),
		c.watch(&autoscalingv2.HorizontalPodAutoscaler{}, func(_ context.Context, hpa client.Object) []ctrl.Request {
			return requestFor(hpa.GetNamespace(), snapshot.ScaleTarget(hpa))
		}),
		c.watch(&policyv1.PodDisruptionBudget{}, c.appsUnderOthersBudget),
		c.watchOwned(ctx, &corev1.Pod{}, podChanges),
		c.watchOwned(ctx, &appsv1.ReplicaSet{}),
		c.watchOwned(ctx, &batchv1.Job{}),
		c.watchConfigs(),
	}
	for _, kind := range child.Kinds(false) {
		errs = append(errs, c.watchOwned(ctx, kind.New()))
	}
	return errors.Join(append(errs, c.lookForGateways(ctx))...)
}

// gatewaysFor reports whether the cluster has the Gateway API, and looks again if an app needs it.
func (c *Controller) gatewaysFor(ctx context.Context, desired []child.Object) (_ bool, err error) {
	if slices.ContainsFunc(desired, child.Is[*gatewayv1.HTTPRoute]) {
		err = c.lookForGateways(ctx)
	}
	return c.hasGateways.Load(), err
}

// lookForGateways starts to watch HTTPRoutes if the cluster has that kind. It is
// asked again when an app needs one, so installing the API needs no restart.
func (c *Controller) lookForGateways(ctx context.Context) error {
	c.gatewaysLock.Lock()
	defer c.gatewaysLock.Unlock()
	if c.hasGateways.Load() {
		return nil
	}
	_, err := c.manager.GetRESTMapper().RESTMapping(schema.GroupKind{Group: gatewayv1.GroupName, Kind: child.HTTPRoutes.Name()}, "v1")
	if meta.IsNoMatchError(err) {
		return nil
	}
	if err == nil {
		err = c.watchOwned(ctx, child.HTTPRoutes.New())
	}
	c.hasGateways.Store(err == nil)
	return err
}

func (c *Controller) watch(object client.Object, concerned handler.MapFunc, filters ...predicate.Predicate) error {
	return c.controller.Watch(source.Kind(c.manager.GetCache(), object, handler.EnqueueRequestsFromMapFunc(concerned), filters...))
}

func (c *Controller) watchOwned(ctx context.Context, object client.Object, filters ...predicate.Predicate) error {
	appOf := func(object client.Object) string {
		return cmp.Or(object.GetLabels()[berthv1.LabelCanaryOf], object.GetLabels()[berthv1.LabelApp])
	}
	if err := c.manager.GetFieldIndexer().IndexField(ctx, object, observe.ByApp, func(object client.Object) []string { return []string{appOf(object)} }); err != nil {
		return err
	}
	return c.watch(object, func(_ context.Context, object client.Object) []ctrl.Request {
		return requestFor(object.GetNamespace(), appOf(object))
	}, filters...)
}

// prioritizeUnobserved picks from the list at start-up what changed while no one was leading.
func (c *Controller) prioritizeUnobserved(_ context.Context, e event.TypedCreateEvent[*berthv1.AppService], _ workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	if app := e.Object; e.IsInInitialList && !app.Observed() {
		c.queue.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(app)})
	}
}

func (c *Controller) dependents(ctx context.Context, app client.Object) []ctrl.Request {
	return c.apps(ctx, client.InNamespace(app.GetNamespace()), client.MatchingFields{byDependency: app.GetName()})
}

func (c *Controller) appsUnderOthersBudget(ctx context.Context, budget client.Object) []ctrl.Request {
	if budget.GetLabels()[berthv1.LabelApp] != "" {
		return nil
	}
	return c.apps(ctx, client.InNamespace(budget.GetNamespace()))
}

func (c *Controller) apps(ctx context.Context, options ...client.ListOption) (requests []ctrl.Request) {
	var apps berthv1.AppServiceList
	if c.cluster.List(ctx, &apps, append(options, client.UnsafeDisableDeepCopy)...) != nil {
		return nil // The cache fails only as it stops.
	}
	for i := range apps.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&apps.Items[i])})
	}
	return requests
}

func requestFor(namespace, app string) []ctrl.Request {
	if app == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: app}}}
}

func dependencies(app client.Object) (names []string) {
	for _, dependency := range child.As[*berthv1.AppService](app).Spec.DependsOn {
		names = append(names, dependency.AppService)
	}
	return names
}

// podChanges spares a pass for each step of a pod that starts as it should. Its
// ReplicaSet tells when it is ready, and a rollout is rechecked anyway.
var podChanges = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return isNotable(e.Object) || imageOf(e.Object) != "" },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return isNotable(e.ObjectOld) || isNotable(e.ObjectNew) || imageOf(e.ObjectOld) != imageOf(e.ObjectNew)
	},
}

func isNotable(object client.Object) bool {
	pod := child.As[*corev1.Pod](object)
	return pod.DeletionTimestamp != nil || snapshot.HasEnded(pod) || snapshot.StartObstacle(pod) != "" ||
		slices.ContainsFunc(snapshot.ContainerStatuses(pod), func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
}

// imageOf tells apart the bytes that a pod's containers run.
func imageOf(pod client.Object) (ids string) {
	for _, c := range child.As[*corev1.Pod](pod).Status.ContainerStatuses {
		ids += c.ImageID
	}
	return ids
}
