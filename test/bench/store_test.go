package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/test/bench/internal/report"
)

// stock is a service with a fixed number of apps.
type stock struct {
	*service
	apps int
}

// measureStore compares two servers, one with ten times the other's apps.
func measureStore(b *bench) {
	postgres := b.startPostgres()
	large := b.fill(b.newDatabase(postgres), b.storedApps)
	if b.wants("store/get", "store/write", "store/page", "store/empty-page") {
		small := b.fill(b.newDatabase(postgres), b.storedApps/10)
		b.compareSizes("store/get", large, small, stock.getAny)
		b.compareSizes("store/page", large, small, stock.listATeam)
		b.compareSizes("store/empty-page", large, small, stock.listFailures)
		b.compareSizes("store/write", large, small, stock.changeAny)
		small.server.Kill()
	}
	if b.wants("store/memory") {
		for range b.longRepeats {
			large.measureMemory()
		}
	}
}

func (b *bench) fill(database string, apps int) stock {
	s := b.startService(database).standIn()
	s.settle(b.drive(4*clients, times(apps), s.createOverGRPC))
	// Autovacuum would otherwise do this in the middle of some turn.
	b.query(database, `vacuum analyze`)
	return stock{s, apps}
}

// compareSizes takes the median time of a lone client's calls.
func (b *bench) compareSizes(id string, large, small stock, do func(stock, context.Context) error) {
	if !b.wants(id) {
		return
	}
	median := func(s stock) float64 {
		var took []float64
		b.drive(1, during(b.glance), func(ctx context.Context) error {
			started := time.Now()
			err := do(s, ctx)
			took = append(took, milliseconds(time.Since(started)))
			return err
		})
		return report.Percentile(took, 50)
	}
	median(large)
	median(small)
	for repeat := range b.repeats {
		var many, few float64
		inTurn(repeat, func() {
			defer b.profile(id, large.process)()
			many = median(large)
		}, func() { few = median(small) })
		b.row(id).Compare(many, few)
	}
}

func (s stock) getAny(ctx context.Context) error {
	i := rand.N(s.apps)
	_, err := s.api.GetAppService(ctx, &pb.GetAppServiceRequest{Environment: s.environmentOf(i), AppServiceId: appID(i)})
	return err
}

func (s stock) changeAny(ctx context.Context) error {
	i := rand.N(s.apps)
	return s.setImage(ctx, s.environmentOf(i), appID(i), newImage())
}

func (s stock) listATeam(ctx context.Context) error {
	// Both sizes can fill a page of this size, so both return as much.
	size := min(50, max(1, s.storedApps/10/teams))
	return s.list(ctx, `labels.team = "team-1"`, size, size)
}

func (s stock) listFailures(ctx context.Context) error { return s.list(ctx, "state = FAILED", 50, 0) }

func (s stock) list(ctx context.Context, filter string, size, want int) error {
	page, err := s.api.ListAppServices(ctx, &pb.ListAppServicesRequest{Environment: names.All, Filter: filter, PageSize: int32(size)})
	if got := len(page.GetAppServices()); err == nil && got != want {
		return fmt.Errorf("the page for %s has %d apps, not %d", filter, got, want)
	}
	return err
}

// measureMemory has a new server send every app to a reconciler, and then to a
// watcher, while another is stalled and the rest follow a load of writes.
func (s stock) measureMemory() {
	s.restart()
	defer s.profile("store/memory", s.process)()
	s.standIn()
	audience := s.watch(10)
	defer audience.leave()
	watchAll := func() pb.AppServices_WatchAppServicesClient {
		stream, err := pb.NewAppServicesClient(s.dial(s.deployer)).WatchAppServices(s.ctx, &pb.WatchAppServicesRequest{Environment: names.All})
		s.check(err)
		return stream
	}
	_, err := watchAll().Recv() // This one reads no further.
	s.check(err)

	var reading errgroup.Group
	var finished atomic.Bool
	reader := watchAll()
	reading.Go(func() error {
		defer finished.Store(true)
		// Its bookmark waits for it to catch up with the writes, so the apps are counted.
		for range s.apps {
			if err := reader.RecvMsg(new(unread)); err != nil {
				return err
			}
		}
		return nil
	})
	atLeast := during(s.turn)
	s.drive(clients, func() bool { return atLeast() || !finished.Load() }, s.changeAny)
	s.check(reading.Wait())
	audience.hear(1) // Writes to one app may merge, so there is no exact count to wait for.
	s.process.notePeak(s.row("store/memory"))
}
