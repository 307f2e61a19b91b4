package store

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/store/internal/feed"
)

func TestAReconcilerGetsNoBookmarkBeforeItHasCaughtUp(t *testing.T) {
	t.Parallel()
	s := open(t, Config{Bookmark: time.Microsecond})
	before := settle(t, s)
	put(t, s, dev("first"), addOne)
	_, err := s.db.Exec(t.Context(), `
		insert into outbox (cluster, environment, id, uid, gone) select 'local', environment, id, uid, false from app_services, generate_series(1, 300)`)
	require.NoError(t, err)
	put(t, s, dev("last"), addOne)
	settle(t, s)
	require.Contains(t, watch(t, s, Scope{Cluster: "local"}, "", before).untilBookmark(), "last")
}

func TestWatchSendsPresentStateThenABookmarkThenChanges(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	for _, name := range []names.App{dev("b"), dev("a"), {Environment: "prod", ID: "c"}} {
		put(t, s, name, withImage("v1"))
	}
	settle(t, s)
	events := watch(t, s, Scope{Environment: "dev"}, "", "")
	require.Equal(t, []string{"a", "b"}, events.untilBookmark())

	put(t, s, names.App{Environment: "prod", ID: "c"}, withImage("v2"))
	changed := put(t, s, dev("a"), withImage("v2"))
	testkit.EqualProto(t, changed, events.change().App)
}

func TestWatchCutDuringThePresentStateResumesThere(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	for _, id := range []string{"a", "b", "c"} {
		put(t, s, dev(id), withImage("v1"))
	}
	settle(t, s)
	afterA := watch(t, s, Scope{}, "", "").next().Cursor
	put(t, s, dev("a"), withImage("v2"))
	settle(t, s)
	require.Equal(t, []string{"b", "c", "a"}, watch(t, s, Scope{}, "", afterA).untilBookmark())
}

func TestASlowTransactionThatCommitsLateIsNotMissed(t *testing.T) {
	t.Parallel()
	one := open(t, Config{})
	other := open(t, Config{URL: one.config.URL})
	live := watch(t, one, Scope{}, "", "")
	live.untilBookmark()

	slow, err := one.db.Begin(t.Context())
	require.NoError(t, err)
	defer slow.Rollback(t.Context()) //nolint:errcheck // It is committed by then, unless the test failed.
	_, err = one.writeApps(t.Context(), slow, Write{}, AppWrite{Name: dev("slow"), Verb: withImage("a")})
	require.NoError(t, err)

	put(t, one, dev("quick"), withImage("a"))
	quick := live.change()
	require.Equal(t, dev("quick").String(), quick.App.GetName())
	require.NoError(t, slow.Commit(t.Context()))

	require.Equal(t, dev("slow").String(), live.change().App.GetName())
	require.Equal(t, []string{"slow"}, watch(t, other, Scope{}, "", quick.Cursor).untilBookmark())
}

func TestWatcherHoppingBetweenServersNeverGoesBackOrMisses(t *testing.T) {
	t.Parallel()
	servers := []*Store{open(t, Config{})}
	servers = append(servers, open(t, Config{URL: servers[0].config.URL}))
	const apps, writes = 8, 60
	var writers errgroup.Group
	for i := range apps {
		writers.Go(func() error {
			for n := range writes {
				if _, err := servers[n%2].WriteApp(t.Context(), Write{}, dev(fmt.Sprint("app", i)), addOne); err != nil {
					return err
				}
			}
			return nil
		})
	}
	seen, finished, from := map[string]int32{}, map[string]bool{}, ""
	for hop := 0; len(finished) < apps; hop++ {
		events := watch(t, servers[hop%2], Scope{}, "", from)
		for n := 1 + rand.N(6); n > 0 && len(finished) < apps; n-- {
			event := events.change()
			name, generation := event.App.GetName(), event.App.GetGeneration()
			require.GreaterOrEqual(t, generation, seen[name])
			if seen[name], from = generation, event.Cursor; generation == writes {
				finished[name] = true
			}
		}
	}
	require.NoError(t, writers.Wait())
}

func TestAnAppThatLeavesAFilterIsSentOnceMore(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	const filter = `labels.team = "a"`
	put(t, s, dev("web"), withLabels(map[string]string{"team": "a"}))
	before := settle(t, s)
	live := watch(t, s, Scope{}, filter, before)
	require.Empty(t, live.untilBookmark())

	put(t, s, dev("stranger"), withImage("v1"))
	put(t, s, dev("web"), withLabels(map[string]string{"team": "b"}))
	require.Equal(t, "b", live.change().App.GetLabels()["team"])
	put(t, s, dev("web"), withImage("v2"))
	put(t, s, dev("marker"), withLabels(map[string]string{"team": "a"}))
	require.Equal(t, dev("marker").String(), live.change().App.GetName())

	require.Equal(t, []string{"web", "marker"}, watch(t, s, Scope{}, filter, before).untilBookmark())
}

func TestAStalledWatcherHoldsUpNoOneAndCatchesUp(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	stalled, lively := watch(t, s, Scope{}, "", ""), watch(t, s, Scope{App: "last"}, "", "")
	stalled.untilBookmark()
	lively.untilBookmark()

	put(t, s, dev("first"), withImage("a"))
	for range feed.MaxBacklog {
		put(t, s, dev("busy"), addOne)
	}
	put(t, s, dev("last"), withImage("a"))
	lively.change()

	latest := map[string]int32{}
	for latest["last"] == 0 {
		app := stalled.change().App
		latest[names.ID(app.GetName())] = app.GetGeneration()
	}
	require.Equal(t, map[string]int32{"first": 1, "busy": feed.MaxBacklog, "last": 1}, latest)
}

func TestCursorsFromBeforeARestoreExpire(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	put(t, s, dev("web"), addOne)
	inBackup := settle(t, s)
	dump := filepath.Join(t.TempDir(), "dump")
	postgrestest.RunTool(t, "pg_dump", "--format=custom", "--file", dump, s.config.URL)
	for range 5 {
		put(t, s, dev("web"), addOne)
	}
	lost := settle(t, s)

	database := postgrestest.NewDatabase(t)
	postgrestest.RunTool(t, "pg_restore", "--dbname", database, dump)
	restored := open(t, Config{URL: database})
	require.ErrorIs(t, watch(t, restored, Scope{}, "", lost).failure(), ErrCursorExpired)
	for range 6 {
		put(t, restored, dev("web"), addOne)
	}
	settle(t, restored)
	require.ErrorIs(t, watch(t, restored, Scope{}, "", lost).failure(), ErrCursorExpired, "its position is in use again")
	require.Equal(t, []string{"web"}, watch(t, restored, Scope{}, "", inBackup).untilBookmark())
}

func TestALiveWatchNoticesThatTheFeedWentBack(t *testing.T) {
	t.Parallel()
	s := open(t, Config{Poll: 50 * time.Millisecond})
	live := watch(t, s, Scope{}, "", "")
	live.untilBookmark()
	put(t, s, dev("web"), addOne)
	live.change()
	_, err := s.db.Exec(t.Context(), `delete from feed where position > 0`)
	require.NoError(t, err)
	require.ErrorIs(t, live.failure(), ErrCursorExpired)

	fresh := watch(t, s, Scope{}, "", "")
	fresh.untilBookmark()
	testkit.EqualProto(t, put(t, s, dev("web"), addOne), fresh.change().App)
}

func TestPruningKeepsEveryCursorThatWasCurrentInTheLastDay(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	ancient := settle(t, s)
	app := put(t, s, dev("gone"), deleting)
	report(t, connection(t, s, "local"), goneReport(app))
	put(t, s, dev("web"), addOne)
	idleHead := settle(t, s)
	_, err := s.db.Exec(t.Context(), `update feed set create_time = now() - interval '3 days'`)
	require.NoError(t, err)
	put(t, s, dev("web"), addOne)
	settle(t, s)

	_, err = s.prune(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"web"}, watch(t, s, Scope{}, "", idleHead).untilBookmark())
	require.ErrorIs(t, watch(t, s, Scope{}, "", ancient).failure(), ErrCursorExpired)
	require.Zero(t, count(t, s, "deleted_app_services"))
}

func TestACutConnectionDelaysChangesButLosesNone(t *testing.T) {
	t.Parallel()
	writer := open(t, Config{})
	address, proxy := throughProxy(t, writer.config.URL)
	events := watch(t, open(t, Config{URL: address}), Scope{}, "", "")
	events.untilBookmark()
	testkit.EqualProto(t, put(t, writer, dev("web"), addOne), events.change().App)
	proxy.Cut()
	testkit.EqualProto(t, put(t, writer, dev("web"), addOne), events.change().App)
}

func TestAnotherServersWriteArrivesBetweenPolls(t *testing.T) {
	t.Parallel()
	writer := open(t, Config{})
	events := watch(t, open(t, Config{URL: writer.config.URL, Poll: time.Minute}), Scope{}, "", "")
	events.untilBookmark()
	for range 3 {
		testkit.EqualProto(t, put(t, writer, dev("web"), addOne), events.change().App)
	}
}

func TestSequencersNeverShareAPosition(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			for range 10 {
				if _, err := s.WriteApp(t.Context(), Write{}, dev(fmt.Sprint("app", i)), addOne); err != nil {
					return err
				}
				if _, err := s.feed.Sequence(t.Context()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	rows, _ := s.db.Query(t.Context(), `select max(position) from feed union all select count(*) - 1 from feed`)
	totals, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(t, err)
	require.Equal(t, []int{80, 80}, totals)
}

func goneReport(app *pb.AppService) *pb.AppReport {
	return &pb.AppReport{Name: app.GetName(), Uid: app.GetUid(), News: &pb.AppReport_Gone{Gone: true}}
}

func TestQueriesDoNotGrowWithWatchers(t *testing.T) {
	t.Parallel()
	s := open(t, Config{Poll: time.Hour})
	var watchers []events
	var writes int
	queriesFor := func(audience int) int64 {
		for len(watchers) < audience {
			watchers = append(watchers, watch(t, s, Scope{Environment: "dev"}, "", ""))
			watchers[len(watchers)-1].untilBookmark()
		}
		before := s.db.Stat().AcquireCount()
		writes++
		image := put(t, s, dev("web"), withImage(fmt.Sprint(writes))).GetSpec().GetImage()
		for _, watcher := range watchers {
			require.Equal(t, image, watcher.change().App.GetSpec().GetImage())
		}
		return s.db.Stat().AcquireCount() - before
	}
	queriesFor(1)
	// The write's two, the sequencer's, and the hub's, which may come twice, also for the write before.
	// Work in the background can add to one count, so the lowest of three is taken.
	for _, audience := range []int{2, 200} {
		require.LessOrEqual(t, min(queriesFor(audience), queriesFor(audience), queriesFor(audience)), int64(7))
	}
}
