// Package workload is the operator: it turns each AppService into Kubernetes
// objects, keeps them so, and says in its status how they are doing. It knows
// nothing of Berth's server.
package workload

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/runtime/schema"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/apply"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/informers"
	"berth.dev/berth/reconciler/internal/observe"
	"berth.dev/berth/reconciler/internal/prometheus"
	"berth.dev/berth/reconciler/internal/queue"
	"berth.dev/berth/reconciler/internal/retry"
)

// +kubebuilder:rbac:groups=berth.dev,resources=appservices,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=berth.dev,resources=appservices/status;appservices/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=services;configmaps;persistentvolumeclaims,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list;watch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingressclasses,verbs=list
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups="",resources=events,verbs=list

// Config configures the controller.
type Config struct {
	// Namespaces, unless empty, are the only ones to serve.
	Namespaces []string
	// DependencyKinds are the kinds of resource that an app may wait for.
	DependencyKinds []schema.GroupKind
	// Prometheus judges canaries. It is nil if there is none.
	Prometheus *prometheus.Client
	// Informers is what feeds the manager's cache.
	Informers *informers.Factory
	Log       *slog.Logger
}

// Controller reconciles AppServices.
type Controller struct {
	Config
	manager    ctrl.Manager
	controller controller.Controller
	queue      *queue.Queue
	retries    *retry.Tracker
	cluster    *cluster.Client
	observer   *observe.Observer
	writer     *apply.Writer
	// waitLog limits the warnings about a cache that is behind.
	waitLog rate.Sometimes

	// hasGateways says that the cluster has the Gateway API, and that it is watched.
	hasGateways  atomic.Bool
	gatewaysLock sync.Mutex
}

// New adds the controller to a manager whose cache was made with [observe.CacheOptions].
func New(ctx context.Context, manager ctrl.Manager, config Config) (c *Controller, err error) {
	const name, workers = "workload", 16
	kube := cluster.New(manager.GetClient(), manager.GetAPIReader())
	pods, err := typedcorev1.NewForConfigAndClient(manager.GetConfig(), manager.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	c = &Controller{
		Config:   config,
		manager:  manager,
		queue:    queue.New(name, workers),
		retries:  retry.NewTracker(name, config.Log),
		cluster:  kube,
		waitLog:  rate.Sometimes{Interval: 30 * time.Second},
		observer: observe.New(observe.Config{Cluster: kube, Pods: pods, DependencyKinds: config.DependencyKinds, Prometheus: config.Prometheus, Log: config.Log}),
		writer:   apply.NewWriter(kube, manager.GetEventRecorder("berth"), config.Log),
	}
	c.queue.HoldWhile(c.cacheIsBehind)
	c.controller, err = ctrl.NewControllerManagedBy(manager).Named(name).
		For(&berthv1.AppService{}, builder.WithPredicates(queue.IgnoreStatus)).
		WithOptions(c.queue.Options(manager.GetLogger())).
		Build(c)
	if err != nil {
		return nil, err
	}
	return c, c.startWatches(ctx)
}

// cacheIsBehind holds up every pass. Old pods beside a new Deployment could pass a canary that crashes, or fail a rollout that is well.
func (c *Controller) cacheIsBehind() bool {
	kind := c.Informers.Behind()
	if kind != "" {
		c.waitLog.Do(func() { c.Log.Warn("waiting for a watch to come back; apps keep running", "type", kind) })
	}
	return kind != ""
}

// CleanUp disposes of the objects of an app whose AppService is deleted, or gone.
func (c *Controller) CleanUp(ctx context.Context, app *berthv1.AppService) error {
	return c.writer.CleanUp(ctx, app, append([]child.Kind{child.Jobs}, child.Kinds(c.hasGateways.Load())...))
}

// NoteRepair has a repair of the AppService itself recorded in its status.
func (c *Controller) NoteRepair(_ context.Context, app *berthv1.AppService, repair berthv1.Repair) {
	c.writer.NoteRepair(app, repair)
	c.queue.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(app)})
}

// LogTail returns the last lines that a problem's container wrote, or "".
func (c *Controller) LogTail(ctx context.Context, namespace string, problem berthv1.Problem) string {
	return c.observer.LogTail(ctx, namespace, problem)
}
