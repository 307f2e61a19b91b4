package reconciler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// awaitCluster waits for an API server that is away. A refusal that only other settings would cure is returned at once.
func awaitCluster(ctx context.Context, config Config) error {
	client, err := discovery.NewDiscoveryClientForConfig(config.Kubernetes)
	if err != nil {
		return fmt.Errorf("reach the cluster: %w", err)
	}
	return await(ctx, config, "waiting for the Kubernetes API server at "+config.Kubernetes.Host, func(ctx context.Context) error {
		return checkCluster(ctx, client.RESTClient())
	})
}

// await tries a check until it passes or fails for good, and meanwhile answers probes as alive and not ready.
func await(ctx context.Context, config Config, waiting string, check func(context.Context) error) error {
	if err := check(ctx); err == nil {
		return nil
	} else if wrong, ok := errors.AsType[*backoff.PermanentError](err); ok {
		return wrong.Err
	}
	if config.MetricsAddress != "" {
		stop, err := serveNotReady(ctx, config.MetricsAddress, waiting)
		if err != nil {
			return err
		}
		defer stop()
	}
	var logged string
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, check(ctx) }, backoff.WithMaxElapsedTime(0),
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 5 * time.Second}),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if err.Error() != logged {
				logged = err.Error()
				config.Log.Warn(waiting, "error", err)
			}
		}))
	return err
}

// checkCluster returns a permanent error unless waiting could help.
func checkCluster(ctx context.Context, client rest.Interface) error {
	get := func(path string) error {
		return client.Get().AbsPath(path).Timeout(5 * time.Second).MaxRetries(0).Do(ctx).Error()
	}
	// An API server that is starting may not know its roles and custom resources yet.
	unready := get("/readyz")
	switch err := get("/apis/" + berthv1.GroupVersion.String()); {
	case err == nil || isAway(err):
		return err
	case isAway(unready):
		return unready
	case apierrors.IsNotFound(err):
		return backoff.Permanent(errNoCRD)
	default:
		return backoff.Permanent(fmt.Errorf("reach the cluster: %w", err))
	}
}

func isAway(err error) bool {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refusal.Status().Code >= http.StatusInternalServerError || refusal.Status().Code == http.StatusTooManyRequests
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "remote error" // That is TLS refusing this client's certificate.
	}
	return utilnet.IsTimeout(err) || utilnet.IsProbableEOF(err) || errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded)
}

// serveNotReady stands in for the election's probes, which cannot start without a cluster.
func serveNotReady(ctx context.Context, address, why string) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve probes: %w", err)
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" {
			serveOK(w, r)
		} else {
			http.Error(w, why, http.StatusServiceUnavailable)
		}
	})}
	go func() { _ = server.Serve(listener) }() // It ends only by stop.
	return func() { _, _ = listener.Close(), server.Close() }, nil
}
