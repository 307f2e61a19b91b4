// Package report tells the server how its intents are doing in the cluster.
package report

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/mirror/copies"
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
	copies  *copies.Keeper
	logTail LogTail

	mu    sync.Mutex
	dirty map[types.NamespacedName]struct{}
	wake  chan struct{}
}

// LogTail returns the last lines that a problem's container wrote, or "".
type LogTail func(ctx context.Context, namespace string, problem berthv1.Problem) string

// New returns a reporter that follows the AppServices in a cache.
func New(ctx context.Context, cache cache.Cache, intents *mirror.Intents, copies *copies.Keeper, logTail LogTail) (*Reporter, error) {
	r := &Reporter{cache: cache, intents: intents, copies: copies, logTail: logTail, dirty: map[types.NamespacedName]struct{}{}, wake: make(chan struct{}, 1)}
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

// Run sends reports on one stream until send fails or ctx ends. complete is
// closed once every intent has arrived: only then can an orphan be told.
func (r *Reporter) Run(ctx context.Context, complete <-chan struct{}, told *Told, send Send) error {
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	told.resume()
	for key := range told.unconfirmed {
		r.Mark(key)
	}
	s := &stream{Reporter: r, told: told, send: send, pace: rate.NewLimiter(rate.Every(gathering), burst)}
	defer func() {
		// The next stream looks again at whatever is left, and this one may have ended before its first heartbeat.
		if complete == nil {
			s.dropConfirmed()
		}
	}()
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.wake:
			err = s.sendNews(ctx)
		case news := <-r.copies.Outbox:
			_, err = send(&pb.Report{Secrets: news})
		case <-complete:
			complete, err = nil, s.survey(ctx)
		case <-heartbeat.C:
			if complete == nil {
				s.dropConfirmed()
				err = s.survey(ctx)
			} else {
				_, err = send(new(pb.Report))
			}
		}
		if err != nil {
			return err
		}
	}
}

// stream is a reporter at work on one stream.
type stream struct {
	*Reporter
	told *Told
	send Send
	pace *rate.Limiter
}

// sendNews sends one batch, and then rests if there have been many that were not full.
func (s *stream) sendNews(ctx context.Context) error {
	keys := s.takeBatch()
	var due []news[*pb.AppReport]
	for _, key := range keys {
		entry, _ := s.intents.Get(key)
		if report := s.reportOn(ctx, key, entry); report != nil {
			item := news[*pb.AppReport]{key.String(), entry.Intent.GetAppService().GetEtag() + digest(report), report}
			s.told.unconfirmed[key] = entry
			if s.told.statuses[item.key].name != item.version {
				due = append(due, item)
			}
		}
	}
	err := sendAll(due, s.told.statuses, func(apps []*pb.AppReport) (*Receipt, error) { return s.send(&pb.Report{Apps: apps}) })
	if err = cmp.Or(err, ctx.Err()); err != nil {
		// The next stream sends only what is marked, so nothing that was taken may be dropped.
		for _, key := range keys {
			delete(s.told.unconfirmed, key)
			s.Mark(key)
		}
	}
	if err != nil || len(due) == 0 || len(keys) == batchSize {
		return err
	}
	return s.pace.Wait(ctx)
}

// dropConfirmed stops following the news that the server has stored. Only then is the record
// of a delete forgotten, as no later stream of this session would bring it again.
func (s *stream) dropConfirmed() {
	for key, entry := range s.told.unconfirmed {
		if receipt := s.told.statuses[key.String()].receipt; receipt == nil || !receipt.Load() {
			continue
		}
		delete(s.told.unconfirmed, key)
		if entry.Gone && s.intents.Forget(key, entry.Intent) {
			delete(s.told.statuses, key.String())
		}
	}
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
func (r *Reporter) reportOn(ctx context.Context, key types.NamespacedName, entry mirror.Entry) *pb.AppReport {
	app := entry.Intent.GetAppService()
	if app == nil {
		return nil
	}
	report := &pb.AppReport{Name: app.GetName(), Uid: app.GetUid()}
	var object berthv1.AppService
	mirrored := r.cache.Get(ctx, key, &object) == nil && object.IntentUID() == app.GetUid()
	switch {
	case entry.Gone:
		report.News = &pb.AppReport_Gone{Gone: true}
	case entry.Obstacle != nil:
		status := *entry.Obstacle
		if mirrored {
			// What ran before still does.
			status.Replicas, status.Addresses, status.Jobs = object.Status.Replicas, object.Status.Addresses, object.Status.Jobs
			status.Repairs, status.Images = object.Status.Repairs, object.Status.Images
			if object.Observed() && object.AppGeneration() >= int64(app.GetRolloutGeneration()) {
				status.Canary = object.Status.Canary
			}
		}
		report.News = &pb.AppReport_Status{Status: convertStatus(&status, app.GetGeneration())}
		if app.GetDeleteTime() != nil {
			report.GetStatus().State = pb.AppServiceStatus_DELETING
		}
	case object.Status.Has(reason.HandEdited):
		return nil // Undoing an edit of the stamp is no new generation, so this status outlasts the edit.
	case mirrored && app.GetDeleteTime() == nil && describes(&object, app):
		report.News = &pb.AppReport_Status{Status: r.statusOf(ctx, &object, app.GetGeneration())}
	default:
		return nil
	}
	return report
}
