package workload

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// The cache's indexes.
const (
	// byApp finds objects by the name of their app. Others' objects are under "".
	byApp = "app"
	// byTarget finds autoscalers by the Deployment that they scale.
	byTarget = "target"
	// byNeed finds AppServices by the KIND/NAME of what they use or wait for.
	byNeed = "need"
)

func (c *Controller) startWatches(ctx context.Context) error {
	objects, index := c.manager.GetCache(), c.manager.GetFieldIndexer()
	errs := []error{
		index.IndexField(ctx, &berthv1.AppService{}, byNeed, func(app client.Object) []string { return needs(as[*berthv1.AppService](app)) }),
		index.IndexField(ctx, &autoscalingv2.HorizontalPodAutoscaler{}, byTarget, func(hpa client.Object) []string { return []string{scaleTarget(hpa)} }),
		c.watch(objects, &berthv1.AppService{}, c.appsNeeding(berthv1.Kind)),
		c.watch(c.configs.cache, metadataOf(kindSecret), c.appsNeeding(kindSecret)),
		c.watch(c.configs.cache, metadataOf(kindConfigMap), c.appsNeeding(kindConfigMap)),
		c.watch(objects, &autoscalingv2.HorizontalPodAutoscaler{}, func(_ context.Context, hpa client.Object) []ctrl.Request {
			return requestFor(hpa.GetNamespace(), scaleTarget(hpa))
		}),
		c.watch(objects, &policyv1.PodDisruptionBudget{}, c.appsUnderOthersBudget),
		c.controller.Watch(source.Channel(c.repairs.arrivals, new(handler.EnqueueRequestForObject))),
	}
	for _, object := range []client.Object{&corev1.Pod{}, &appsv1.ReplicaSet{}, &batchv1.Job{}} {
		errs = append(errs, c.watchOwned(ctx, object))
	}
	for _, kind := range builtinKinds {
		errs = append(errs, c.watchOwned(ctx, kind.blank()))
	}
	return errors.Join(append(errs, c.lookForGateways(ctx))...)
}

// lookForGateways starts to watch HTTPRoutes if the cluster has that kind. It is
// asked again when an app needs one, so installing the API needs no restart.
func (c *Controller) lookForGateways(ctx context.Context) error {
	c.gatewaysLock.Lock()
	defer c.gatewaysLock.Unlock()
	if c.hasGateways.Load() {
		return nil
	}
	_, err := c.manager.GetRESTMapper().RESTMapping(schema.GroupKind{Group: gatewayv1.GroupName, Kind: httpRoutes.name()}, "v1")
	if meta.IsNoMatchError(err) {
		return nil
	}
	if err == nil {
		err = c.watchOwned(ctx, httpRoutes.blank())
	}
	c.hasGateways.Store(err == nil)
	return err
}

func (c *Controller) watch(objects cache.Cache, object client.Object, concerned handler.MapFunc) error {
	return c.controller.Watch(source.Kind(objects, object, handler.EnqueueRequestsFromMapFunc(concerned)))
}

func (c *Controller) watchOwned(ctx context.Context, object client.Object) error {
	appOf := func(object client.Object) string { return object.GetLabels()[berthv1.LabelApp] }
	if err := c.manager.GetFieldIndexer().IndexField(ctx, object, byApp, func(object client.Object) []string { return []string{appOf(object)} }); err != nil {
		return err
	}
	return c.watch(c.manager.GetCache(), object, func(_ context.Context, object client.Object) []ctrl.Request {
		return requestFor(object.GetNamespace(), appOf(object))
	})
}

func (c *Controller) appsNeeding(kind string) handler.MapFunc {
	return func(ctx context.Context, object client.Object) []ctrl.Request {
		return c.apps(ctx, client.InNamespace(object.GetNamespace()), client.MatchingFields{byNeed: kind + "/" + object.GetName()})
	}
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

func needs(app *berthv1.AppService) (needs []string) {
	// One that cannot be rendered waits for nothing but a new spec.
	objects, _ := Render(app)
	for _, reference := range configReferences(objects) {
		needs = append(needs, reference.kind+"/"+reference.name)
	}
	for _, dependency := range app.Spec.DependsOn {
		needs = append(needs, berthv1.Kind+"/"+dependency.AppService)
	}
	return needs
}
