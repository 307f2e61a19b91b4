// Package mirror keeps an AppService in the cluster equal to each intent from
// the server. Only a delete record removes one; an intent's absence never does.
package mirror

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// +kubebuilder:rbac:groups=berth.dev,resources=appservices,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=create

// Config connects the mirror to the rest of the reconciler.
type Config struct {
	Intents *Intents
	// Namespaces, unless empty, are the only ones that intents may use.
	Namespaces []string
	// CleanUp removes the objects of a deleted app that has no AppService left.
	CleanUp func(context.Context, *berthv1.AppService) error
	// Repaired is told when an AppService that was edited or deleted by hand has been put back.
	Repaired func(context.Context, *berthv1.AppService, berthv1.Repair)
	// Settled is told whenever there may be news of an intent.
	Settled func(types.NamespacedName)
}

// Controller mirrors intents.
type Controller struct {
	Config
	client   client.Client
	live     client.Reader
	arrivals chan event.TypedGenericEvent[types.NamespacedName]
	// existed holds the uids of the intents that have had an AppService. Unlike
	// Intents, it outlasts a connection.
	existed sync.Map
}

// New adds the controller to a manager.
func New(manager ctrl.Manager, config Config) (*Controller, error) {
	c := &Controller{
		Config:   config,
		client:   client.WithFieldOwner(manager.GetClient(), "berth-mirror"),
		live:     manager.GetAPIReader(),
		arrivals: make(chan event.TypedGenericEvent[types.NamespacedName]),
	}
	enqueue := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, key types.NamespacedName) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: key}}
	})
	return c, ctrl.NewControllerManagedBy(manager).Named("mirror").
		For(&berthv1.AppService{}, builder.WithPredicates(predicate.NewPredicateFuncs(c.remember))).
		WatchesRawSource(source.Channel(c.arrivals, enqueue)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4,
			ReconciliationTimeout:   time.Minute,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, time.Minute),
		}).
		Complete(c)
}

// Receive takes an intent from the server.
func (c *Controller) Receive(ctx context.Context, intent *pb.Intent) {
	select {
	case c.arrivals <- event.TypedGenericEvent[types.NamespacedName]{Object: c.Intents.put(intent)}:
	case <-ctx.Done():
	}
}

// Reconcile brings one AppService in line with its intent, if it has one.
func (c *Controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	entry, ok := c.Intents.Get(request.NamespacedName)
	if !ok {
		return ctrl.Result{}, nil
	}
	var outcome Outcome
	var err error
	deleted := entry.Intent.GetAppService().GetDeleteTime() != nil
	if deleted {
		outcome.Gone, err = c.remove(ctx, entry.Intent)
	} else {
		err = c.mirror(ctx, entry.Intent)
	}
	if refusal.IsRace(err) {
		return ctrl.Result{RequeueAfter: 20 * time.Millisecond}, nil
	}
	outcome.Obstacle, err = explain(err, entry.Obstacle)
	c.Intents.settle(request.NamespacedName, entry.Intent, outcome)
	c.Settled(request.NamespacedName)
	if deleted && !outcome.Gone && err == nil {
		return ctrl.Result{RequeueAfter: deletePatience}, nil
	}
	return ctrl.Result{}, refusal.ForLog(err)
}
