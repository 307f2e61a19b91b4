package reconciler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/informers"
	"berth.dev/berth/reconciler/internal/observe"
)

// fillTimeout is how long a leader may take to read the cluster. It then exits, so that it does not hold the Lease for nothing.
const fillTimeout = 5 * time.Minute

// work is what only the leader runs: the controllers, and the cache that they read.
type work struct {
	manager ctrl.Manager
	cache   cache.Cache
}

func newWork(config Config, factory *informers.Factory) (w *work, err error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), gatewayv1.Install(scheme), berthv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	w = new(work)
	w.manager, err = ctrl.NewManager(config.Kubernetes, ctrl.Options{
		Scheme:     scheme,
		Logger:     logr.FromSlogHandler(config.Log.Handler()),
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)}, // Run may be called again in one process.
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      observe.CacheOptions(config.Namespaces, factory),
		NewCache: func(kubernetes *rest.Config, options cache.Options) (_ cache.Cache, err error) {
			w.cache, err = cache.New(kubernetes, options)
			return runningCache{w.cache}, err
		},
	})
	return w, err
}

// Start fills the cache itself, because a manager cannot be stopped while it waits for that.
func (w *work) Start(ctx context.Context) error {
	group, ctx := errgroup.WithContext(logr.NewContext(ctx, w.manager.GetLogger()))
	group.Go(func() error { return w.cache.Start(ctx) })
	group.Go(func() error {
		filling, cancel := context.WithTimeout(ctx, fillTimeout)
		defer cancel()
		switch filled := w.cache.WaitForCacheSync(filling); {
		case ctx.Err() != nil:
			return nil
		case !filled:
			return fmt.Errorf("could not read the cluster within %s; the errors before this one say which kind of object failed", fillTimeout)
		}
		return w.manager.Start(ctx)
	})
	return group.Wait()
}

// runningCache is a cache that its manager need not start.
type runningCache struct{ cache.Cache }

// Start only waits, as the manager records no more Events once it has returned.
func (runningCache) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
