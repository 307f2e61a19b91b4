// Package server serves Berth's API over gRPC and REST.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/test/bufconn"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store"
)

// Config configures a server.
type Config struct {
	Store *store.Store
	// REST and GRPC are where to serve. Serve closes them.
	REST, GRPC net.Listener
	// AdminToken is the bearer token that every call must carry, unless NoAuth is set.
	AdminToken string
	// NoAuth lets every caller in. It is refused unless both listeners are on loopback.
	NoAuth bool
	// AllowPlaintext permits listeners beyond loopback, behind a proxy or mesh that encrypts.
	AllowPlaintext bool
	// Log defaults to slog's.
	Log *slog.Logger
}

// drainTimeout is how long calls get to finish when the server stops.
const drainTimeout = 15 * time.Second

// Serve serves until ctx ends or a listener fails. It then ends watches and
// waits, and lets other calls finish.
func Serve(ctx context.Context, config Config) error {
	defer config.REST.Close()
	defer config.GRPC.Close()
	config.Log = cmp.Or(config.Log, slog.Default())
	if err := config.checkExposure(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	grpcServer, healthServer := newGRPCServer(ctx, config)

	// The gateway's link to the gRPC server never leaves the process.
	pipe := bufconn.Listen(1 << 20)
	conn, err := grpc.NewClient("passthrough:///gateway",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	httpServer, err := newHTTPServer(ctx, config, conn)
	if err != nil {
		return err
	}

	config.Log.Info("serving", "rest", config.REST.Addr().String(), "grpc", config.GRPC.Addr().String())
	group.Go(func() error { return grpcServer.Serve(config.GRPC) })
	group.Go(func() error { return grpcServer.Serve(pipe) })
	group.Go(func() error { return httpServer.Serve(config.REST) })
	group.Go(func() error {
		<-ctx.Done()
		healthServer.Shutdown()
		drain(context.WithoutCancel(ctx), httpServer, grpcServer)
		return nil
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

func newGRPCServer(serving context.Context, config Config) (*grpc.Server, *health.Server) {
	gate := &gate{serving: serving, auth: newAuthenticator(config), log: config.Log}
	server := grpc.NewServer(
		grpc.UnaryInterceptor(gate.unary),
		// Reused goroutines have grown their stacks already.
		grpc.NumStreamWorkers(64),
		grpc.StreamInterceptor(gate.stream),
		// Pings find peers that vanished, in both directions.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 20 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	)
	pb.RegisterAppServicesServer(server, &appServices{store: config.Store, serving: serving})
	pb.RegisterEnvironmentsServer(server, &environments{store: config.Store})
	pb.RegisterClustersServer(server, &clusters{store: config.Store})
	pb.RegisterSyncServiceServer(server, &syncService{store: config.Store, log: config.Log})
	healthServer := health.NewServer()
	for service := range server.GetServiceInfo() {
		healthServer.SetServingStatus(service, healthpb.HealthCheckResponse_SERVING)
	}
	healthpb.RegisterHealthServer(server, healthServer)
	reflection.Register(server)
	return server, healthServer
}

func drain(ctx context.Context, httpServer *http.Server, grpcServer *grpc.Server) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, grpcServer.Stop)()
	// REST first, since its calls still need the gRPC server.
	if httpServer.Shutdown(ctx) != nil {
		_ = httpServer.Close()
	}
	grpcServer.GracefulStop()
}
