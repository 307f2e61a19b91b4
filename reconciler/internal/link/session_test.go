package link

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/server"
	"berth.dev/berth/store"
)

func TestMain(m *testing.M) { os.Exit(postgrestest.Run(m)) }

// serve returns the gRPC address of a new server.
func serve(t *testing.T) string {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), store.Config{URL: postgrestest.NewDatabase(t), Log: log})
	require.NoError(t, err)
	t.Cleanup(db.Close)
	config := server.Config{Store: db, NoAuth: true, Log: log}
	for _, listener := range []*net.Listener{&config.REST, &config.GRPC} {
		*listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
	}
	done := make(chan error)
	go func() { done <- server.Serve(t.Context(), config) }()
	t.Cleanup(func() { require.NoError(t, <-done) })
	return config.GRPC.Addr().String()
}

func TestAnInventoryLargerThanAProxyAllowsArrivesWhole(t *testing.T) {
	address, cuts := testkit.LimitBodies(t, serve(t), 1<<20)
	api, err := client.New(client.Config{Server: address})
	require.NoError(t, err)
	defer api.Close()
	_, err = api.CreateCluster(t.Context(), &pb.CreateClusterRequest{ClusterId: "eu"})
	require.NoError(t, err)
	_, err = api.CreateEnvironment(t.Context(), &pb.CreateEnvironmentRequest{EnvironmentId: "dev", Environment: &pb.Environment{Cluster: "eu"}})
	require.NoError(t, err)
	_, err = api.ApplyAppService(t.Context(), &pb.ApplyAppServiceRequest{Environment: "dev", AppServiceId: "web", AppService: testkit.App(t, `{"spec": {"image": "a"}}`)})
	require.NoError(t, err)

	// The one stamp that matters goes on the first stream, and is judged on the last.
	stamps := []*pb.Stamp{{Namespace: "dev", Id: "web", Etag: "later", WriteTime: timestamppb.New(time.Now().Add(time.Hour))}}
	for i := range 30_000 {
		stamps = append(stamps, &pb.Stamp{Namespace: "dev", Id: fmt.Sprintf("app-%060d", i), Etag: "0123456789abcdef"})
	}
	s := newSession(stamps)
	var intent *pb.Intent
	for streams := 0; intent == nil; streams++ {
		require.Less(t, streams, 10, "the streams make no progress")
		ctx, hangUp := context.WithCancel(testkit.Context(t))
		stream, err := api.Sync(ctx)
		require.NoError(t, err)
		up, sent, hello := newUplink(stream), make(chan error), &pb.Hello{Cluster: "eu", Resume: streams > 0}
		go func() { sent <- s.introduce(ctx, up, hello) }()
		for err == nil && intent == nil {
			var response *pb.SyncResponse
			response, err = stream.Recv()
			up.acknowledge(response.GetAcknowledged())
			intent = response.GetIntent()
		}
		hangUp()
		t.Logf("stream %d ended with: %v", streams, <-sent)
	}
	require.NotNil(t, intent.GetAppService().GetLostWrite())
	require.GreaterOrEqual(t, cuts.Load(), int32(2))
}
