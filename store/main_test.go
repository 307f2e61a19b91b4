package store

import (
	"iter"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/store/internal/feed"
)

func TestMain(m *testing.M) { os.Exit(postgrestest.Run(m)) }

// open returns a store with cluster "local" and its environments "dev" and
// "prod", on a new database unless config names one.
func open(t *testing.T, config Config) *Store {
	t.Helper()
	fresh := config.URL == ""
	if fresh {
		config.URL = postgrestest.NewDatabase(t)
	}
	if config.Silence == 0 {
		config.Silence = time.Hour
	}
	config.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	s, err := Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	if fresh {
		register(t, s, "local", "dev", "prod")
	}
	return s
}

func register(t *testing.T, s *Store, cluster string, environments ...string) {
	t.Helper()
	_, err := s.WriteCluster(t.Context(), Write{}, cluster, func(*pb.Cluster) (*pb.Cluster, error) { return new(pb.Cluster), nil })
	require.NoError(t, err)
	for _, id := range environments {
		_, err := s.WriteEnvironment(t.Context(), Write{}, id, func(*pb.Environment) (*pb.Environment, error) {
			return &pb.Environment{Cluster: cluster, Namespace: id}, nil
		})
		require.NoError(t, err)
	}
}

func dev(id string) names.App { return names.App{Environment: "dev", ID: id} }

// editing returns a verb that creates the app if need be, and changes it.
func editing(change func(*pb.AppService)) AppVerb {
	return func(basis Basis) (*pb.AppService, error) {
		next := &pb.AppService{Spec: &pb.AppServiceSpec{Image: "app"}}
		if basis.App != nil {
			next = proto.CloneOf(basis.App)
		}
		change(next)
		if !proto.Equal(next.GetSpec(), basis.App.GetSpec()) {
			next.Generation++
		}
		return next, nil
	}
}

func withImage(image string) AppVerb {
	return editing(func(app *pb.AppService) { app.Spec.Image = image })
}

func withLabels(labels map[string]string) AppVerb {
	return editing(func(app *pb.AppService) { app.Labels = labels })
}

var deleting = editing(func(app *pb.AppService) { app.DeleteTime = timestamppb.Now() })

func put(t *testing.T, s *Store, name names.App, verb AppVerb) *pb.AppService {
	t.Helper()
	result, err := s.WriteApp(t.Context(), Write{Caller: "test"}, name, verb)
	require.NoError(t, err)
	return result.Resource
}

func get(t *testing.T, s *Store, name names.App) *pb.AppService {
	t.Helper()
	app, err := s.GetApp(t.Context(), name)
	require.NoError(t, err)
	return app
}

func count(t *testing.T, s *Store, from string) (n int) {
	t.Helper()
	require.NoError(t, s.db.QueryRow(t.Context(), "select count(*) from "+from).Scan(&n))
	return n
}

// settle gives every committed change its position, and returns the cursor after them.
func settle(t *testing.T, s *Store) string {
	t.Helper()
	for more := true; more; {
		var err error
		more, err = s.feed.Sequence(t.Context())
		require.NoError(t, err)
	}
	head, err := s.feed.StartAt(t.Context(), "")
	require.NoError(t, err)
	return feed.Cursor{Mark: head.Mark}.String()
}

// events is a watch that a test reads at its own pace.
type events struct {
	t    *testing.T
	pull func() (Event, error, bool)
}

func watch(t *testing.T, s *Store, scope Scope, filter, from string) events {
	pull, stop := iter.Pull2(s.Watch(testkit.Context(t), scope, filter, from))
	t.Cleanup(stop)
	return events{t, pull}
}

func (e events) next() Event {
	e.t.Helper()
	event, err, _ := e.pull()
	require.NoError(e.t, err)
	return event
}

// change returns the next event that is not a bookmark.
func (e events) change() Event {
	e.t.Helper()
	for {
		if event := e.next(); event.App != nil {
			return event
		}
	}
}

// untilBookmark returns the ids of the apps before the next bookmark.
func (e events) untilBookmark() (ids []string) {
	e.t.Helper()
	for event := e.next(); event.App != nil; event = e.next() {
		ids = append(ids, names.ID(event.App.GetName()))
	}
	return ids
}

func (e events) failure() error {
	for {
		if _, err, _ := e.pull(); err != nil {
			return err
		}
	}
}
