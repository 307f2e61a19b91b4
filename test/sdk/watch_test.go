package sdk

import (
	"iter"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

// untilCaughtUp returns the events up to a bookmark that has a cursor.
func untilCaughtUp(t *testing.T, next func() (*pb.WatchAppServicesResponse, error, bool)) (events []string) {
	for {
		event, err, _ := next()
		require.NoError(t, err)
		switch app := event.GetAppService(); {
		case app != nil:
			events = append(events, event.GetType().String()+" "+names.ID(app.GetName())+" "+app.GetSpec().GetImage())
		case event.GetCursor() != "":
			return events
		default:
			events = []string{"relist"}
		}
	}
}

func TestWatchRelistsAndTellsWhatVanished(t *testing.T) {
	berth, environment := newEnvironment(t)
	ctx := testkit.Context(t)
	deploy := func(id, image string) {
		_, err := berth.ApplyAndWait(ctx, applyRequest(environment, id, image))
		require.NoError(t, err)
	}
	remove := func(id string) {
		app, err := berth.DeleteAppService(ctx, &pb.DeleteAppServiceRequest{Environment: environment, AppServiceId: id})
		require.NoError(t, err)
		result, err := berth.WaitAppService(ctx, &pb.WaitAppServiceRequest{Environment: environment, AppServiceId: id, Uid: app.GetUid()})
		require.NoError(t, err)
		require.Equal(t, pb.WaitAppServiceResponse_DELETED, result.GetOutcome())
	}
	for _, id := range []string{"gone", "kept", "left", "reborn"} {
		deploy(id, "x:1")
	}
	const filter = `image = "x:*"`
	listed, err := berth.ListAppServices(ctx, &pb.ListAppServicesRequest{Environment: environment, Filter: filter})
	require.NoError(t, err)
	proxy := testkit.NewProxy(t, server)
	next, stop := iter.Pull2(dial(t, client.Config{Server: proxy.Address()}).Watch(ctx, &pb.WatchAppServicesRequest{Environment: environment, Filter: filter}))
	defer stop()
	require.GreaterOrEqual(t, len(untilCaughtUp(t, next)), 4)

	proxy.Retarget("")
	proxy.Cut()
	remove("gone")
	remove("reborn")
	deploy("reborn", "x:2")
	deploy("left", "y:1")
	_, err = database(t).Exec(ctx, `delete from feed where position < (select max(position) from feed)`)
	require.NoError(t, err)
	proxy.Retarget(server)

	want := []string{"relist", "CHANGED kept x:1", "DELETED reborn ", "CHANGED reborn x:2", "DELETED gone ", "CHANGED left y:1"}
	events := untilCaughtUp(t, next)
	// A bookmark may have been on its way when the connection was cut.
	for len(events) == 0 || events[0] != "relist" {
		events = untilCaughtUp(t, next)
	}
	assert.Equal(t, want, events)

	t.Log("a watch that starts from an old list learns the same")
	next, stop = iter.Pull2(berth.Watch(ctx, &pb.WatchAppServicesRequest{Environment: environment, Filter: filter, Cursor: listed.GetCursor()}, listed.GetAppServices()...))
	defer stop()
	assert.Equal(t, want, untilCaughtUp(t, next))
}
