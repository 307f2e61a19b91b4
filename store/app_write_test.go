package store

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

func serving(host string) AppVerb {
	return editing(func(app *pb.AppService) {
		if app.Spec.Routes = nil; host != "" {
			app.Spec.Routes = []*pb.Route{{Host: host}}
		}
	})
}

func dependingOn(id string) AppVerb {
	return editing(func(app *pb.AppService) {
		if app.Spec.DependsOn = nil; id != "" {
			app.Spec.DependsOn = []*pb.Dependency{{AppService: id}}
		}
	})
}

func setPolicy(t *testing.T, s *Store, policy *pb.Policy) {
	t.Helper()
	_, err := s.WriteEnvironment(t.Context(), Write{}, "dev", func(stored *pb.Environment) (*pb.Environment, error) {
		next := proto.CloneOf(stored)
		next.Policy = policy
		return next, nil
	})
	require.NoError(t, err)
}

func TestSeveralAppsAreCheckedAsTheyEndUp(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	put(t, s, dev("old"), serving("shop.example.com"))
	_, err := s.WriteApps(t.Context(), Write{},
		AppWrite{Name: dev("new"), Verb: serving("shop.example.com")}, AppWrite{Name: dev("old"), Verb: serving("")})
	require.NoError(t, err, "a host moves, even with the taker first")
	require.Equal(t, 1, count(t, s, "routes where id = 'new'"))

	put(t, s, dev("old"), dependingOn("new"))
	_, err = s.WriteApps(t.Context(), Write{},
		AppWrite{Name: dev("new"), Verb: dependingOn("old")}, AppWrite{Name: dev("old"), Verb: dependingOn("")})
	require.NoError(t, err, "a dependency turns round")
}

func TestSeveralAppsAreAllStoredOrNoneIs(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	put(t, s, dev("web"), withImage("1"))
	setPolicy(t, s, &pb.Policy{MaxApps: new(int32(3))})
	before := rowsByTable(t, s)
	for want, others := range map[error][]AppWrite{
		ErrEtagMismatch: {{Name: dev("a"), Verb: addOne, IfMatch: []string{"stale"}}},
		ErrNotFound:     {{Name: names.App{Environment: "missing", ID: "a"}, Verb: addOne}},
		ErrRepeated:     {{Name: dev("web"), Verb: addOne}},
		ErrRouteTaken:   {{Name: dev("a"), Verb: serving("example.com")}, {Name: dev("b"), Verb: serving("example.com")}},
		ErrCycle:        {{Name: dev("a"), Verb: dependingOn("b")}, {Name: dev("b"), Verb: dependingOn("a")}},
		ErrFull:         {{Name: dev("a"), Verb: addOne}, {Name: dev("b"), Verb: addOne}, {Name: dev("c"), Verb: addOne}},
	} {
		_, err := s.WriteApps(t.Context(), keyed("k", "x"), append([]AppWrite{{Name: dev("web"), Verb: withImage("2")}}, others...)...)
		require.ErrorIs(t, err, want)
	}
	require.Equal(t, "1", get(t, s, dev("web")).GetSpec().GetImage())
	for _, table := range []string{"app_services", "revisions", "events", "routes", "idempotency_keys"} {
		require.Equal(t, before[table], count(t, s, table), table)
	}
}

func TestRacingWritesOfSeveralAppsEachTakeEffectOnce(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	apps := []names.App{dev("a"), {Environment: "prod", ID: "b"}}
	const keys = 8
	var group errgroup.Group
	for i := range 2 * keys {
		// Each key is sent twice, and half of the keys name the apps in the other order.
		first, second := apps[i/2%2], apps[1-i/2%2]
		group.Go(func() error {
			result, err := s.WriteApps(t.Context(), keyed(fmt.Sprint(i/2), "add"), AppWrite{Name: first, Verb: addOne}, AppWrite{Name: second, Verb: addOne})
			if written := result.Resource.GetAppServices(); assert.Len(t, written, 2) {
				assert.Equal(t, first.String(), written[0].GetName())
				assert.Equal(t, written[0].GetGeneration(), written[1].GetGeneration(), "no other write came in between")
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	for _, name := range apps {
		require.EqualValues(t, keys, get(t, s, name).GetSpec().GetReplicas())
	}
}

func TestNoWriteLandsAfterARuleThatForbidsItIsAcknowledged(t *testing.T) {
	t.Parallel()
	servers := []*Store{open(t, Config{})}
	servers = append(servers, open(t, Config{URL: servers[0].config.URL}))
	errFrozen := errors.New("frozen")
	for range 5 {
		setPolicy(t, servers[0], nil)
		var landed atomic.Int32
		var writers errgroup.Group
		for i := range 32 {
			writers.Go(func() error {
				// Two writers share each app, so that some writes go under the lock.
				for {
					if _, err := servers[i%2].WriteApp(t.Context(), Write{}, dev(fmt.Sprint("app", i/2)), func(basis Basis) (*pb.AppService, error) {
						if basis.Environment.GetPolicy().GetFrozen() {
							return nil, errFrozen
						}
						return addOne(basis)
					}); err != nil {
						return err
					}
					landed.Add(1)
				}
			})
		}
		testkit.Eventually(t, func(c *assert.CollectT) { require.Greater(c, landed.Load(), int32(40)) })
		setPolicy(t, servers[0], &pb.Policy{Frozen: true})
		require.ErrorIs(t, writers.Wait(), errFrozen)
		require.Zero(t, count(t, servers[0], "events where position > (select max(position) from events where resource = 'environments/dev')"))
	}
}
