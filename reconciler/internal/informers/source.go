package informers

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// anyVersion asks an API server for whatever it has in memory, however old.
const anyVersion = "0"

// source is where one informer reads from.
type source struct {
	api  toolscache.ListerWatcherWithContext
	kind string
	gaps *gaps
	// relaying keeps the end of one watch ahead of the start of the next.
	relaying sync.Mutex
}

func (s *source) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// An informer's first list could otherwise be older than what the last leader acted on.
	if options.ResourceVersion == anyVersion {
		options.ResourceVersion = ""
	}
	list, err := throughOutage(ctx, func() (runtime.Object, error) { return s.api.ListWithContext(ctx, options) })
	if err == nil {
		s.gaps.begin(s, time.Now())
	}
	return list, err
}

func (s *source) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	from, err := throughOutage(ctx, func() (watch.Interface, error) { return s.api.WatchWithContext(ctx, options) })
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	to := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer from.Stop()
		s.relay(from.ResultChan(), events, to.StopChan(), ptr.Deref(options.SendInitialEvents, false))
	}()
	return to, nil
}

// relay passes a watch's events on, and notes for how long they keep the informer up to date.
// A watch that begins with a list does so only from the end of that.
func (s *source) relay(from <-chan watch.Event, to chan<- watch.Event, stop <-chan struct{}, listing bool) {
	s.relaying.Lock()
	defer s.relaying.Unlock()
	if !listing {
		s.gaps.end(s, time.Now())
	}
	defer func() {
		if !listing {
			s.gaps.begin(s, time.Now())
		}
	}()
	for {
		select {
		case <-stop:
			return
		case event, open := <-from:
			if !open {
				return
			}
			if listing && endsList(event) {
				listing = false
				s.gaps.end(s, time.Now())
			}
			select {
			case <-stop:
				return
			case to <- event:
			}
		}
	}
}

func endsList(event watch.Event) bool {
	object, ok := event.Object.(metav1.Object)
	return ok && event.Type == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}

// throughOutage asks again while the API server is away. The informer would too, but it
// comes to wait up to a minute between tries, and all work waits for the last informer.
func throughOutage[T any](ctx context.Context, ask func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		answer, err := ask()
		if err == nil || utilnet.IsConnectionRefused(err) || utilnet.IsProbableEOF(err) || apierrors.IsTooManyRequests(err) {
			return answer, err
		}
		return answer, backoff.Permanent(err)
	}, backoff.WithMaxElapsedTime(0), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 500 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 4 * time.Second,
	}))
}
