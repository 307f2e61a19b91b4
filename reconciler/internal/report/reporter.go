// Package report tells the server how its intents are doing in the cluster.
package report

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/mirror"
)

const (
	heartbeatInterval = 5 * time.Second
	batchSize         = 100
	// A report costs the server a transaction however little it holds, so after a
	// burst of so many, news is gathered for that long. A lone rollout never waits.
	burst, gathering = 10, 200 * time.Millisecond
)

// Reporter collects which apps have news, and sends the latest of each.
type Reporter struct {
	cache   client.Reader
	intents *mirror.Intents
	logTail LogTail

	mu    sync.Mutex
	dirty map[types.NamespacedName]struct{}
	wake  chan struct{}
}

// LogTail returns the last lines that a problem's container wrote, or "".
type LogTail func(ctx context.Context, namespace string, problem berthv1.Problem) string

// New returns a reporter that follows the AppServices in a cache.
func New(ctx context.Context, cache cache.Cache, intents *mirror.Intents, logTail LogTail) (*Reporter, error) {
	r := &Reporter{cache: cache, intents: intents, logTail: logTail, dirty: map[types.NamespacedName]struct{}{}, wake: make(chan struct{}, 1)}
	informer, err := cache.GetInformer(ctx, &berthv1.AppService{})
	if err != nil {
		return nil, err
	}
	// The mirror announces these changes too, but only after the work ahead in its queue.
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(_, changed any) {
		if object, ok := changed.(client.Object); ok {
			r.Mark(client.ObjectKeyFromObject(object))
		}
	}})
	return r, err
}

// Mark notes that an app may have news. It never blocks.
func (r *Reporter) Mark(key types.NamespacedName) {
	if _, mirrored := r.intents.Get(key); !mirrored {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dirty[key] = struct{}{}
	r.signal()
}

func (r *Reporter) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Run sends reports on one connection until send fails or ctx ends. complete is
// closed once every intent has arrived: only then can an orphan be told.
func (r *Reporter) Run(ctx context.Context, complete <-chan struct{}, send func(*pb.Report) error) error {
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	pace := rate.NewLimiter(rate.Every(gathering), burst)
	survey := survey{Reporter: r, send: send}
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.wake:
			err = r.sendNews(ctx, pace, send)
		case <-complete:
			complete, err = nil, survey.update(ctx)
		case <-heartbeat.C:
			if complete == nil {
				err = survey.update(ctx)
			} else {
				err = send(new(pb.Report))
			}
		}
		if err != nil {
			return err
		}
	}
}

// sendNews sends one batch, and then rests if there have been many that were not full.
func (r *Reporter) sendNews(ctx context.Context, pace *rate.Limiter, send func(*pb.Report) error) error {
	keys := r.takeBatch()
	apps := r.collect(ctx, keys)
	if len(apps) == 0 {
		return nil
	}
	if err := send(&pb.Report{Apps: apps}); err != nil || len(keys) == batchSize {
		return err
	}
	return pace.Wait(ctx)
}

func (r *Reporter) collect(ctx context.Context, keys []types.NamespacedName) (reports []*pb.AppReport) {
	for _, key := range keys {
		if report := r.reportOn(ctx, key); report != nil {
			reports = append(reports, report)
		}
	}
	return reports
}

func (r *Reporter) takeBatch() (keys []types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.dirty {
		if len(keys) == batchSize {
			r.signal()
			break
		}
		keys = append(keys, key)
		delete(r.dirty, key)
	}
	return keys
}

// reportOn returns nil while there is nothing to say of an app's latest write.
func (r *Reporter) reportOn(ctx context.Context, key types.NamespacedName) *pb.AppReport {
	entry, ok := r.intents.Get(key)
	if !ok {
		return nil
	}
	app := entry.Intent.GetAppService()
	report := &pb.AppReport{Name: app.GetName(), Uid: app.GetUid()}
	var object berthv1.AppService
	mirrored := r.cache.Get(ctx, key, &object) == nil && object.IntentUID() == app.GetUid()
	switch {
	case entry.Gone:
		// If this report is lost, so is the connection, and the next brings the record again.
		r.intents.Forget(key, app.GetUid())
		report.News = &pb.AppReport_Gone{Gone: true}
	case entry.Obstacle != nil:
		status := *entry.Obstacle
		if mirrored {
			// What ran before still does.
			status.Replicas, status.Addresses, status.Jobs = object.Status.Replicas, object.Status.Addresses, object.Status.Jobs
			status.Repairs = object.Status.Repairs
		}
		report.News = &pb.AppReport_Status{Status: convertStatus(&status, app.GetGeneration())}
		if app.GetDeleteTime() != nil {
			report.GetStatus().State = pb.AppServiceStatus_DELETING
		}
	case mirrored && app.GetDeleteTime() == nil && describes(&object, app):
		report.News = &pb.AppReport_Status{Status: r.statusOf(ctx, &object, app.GetGeneration())}
	default:
		return nil
	}
	return report
}
