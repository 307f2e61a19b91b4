// Package server serves Berth's API over gRPC and REST.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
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
	"berth.dev/berth/internal/version"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/admin"
	"berth.dev/berth/server/internal/apps"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/instances"
	"berth.dev/berth/server/internal/link"
	"berth.dev/berth/server/internal/releases"
	"berth.dev/berth/server/internal/restore"
	"berth.dev/berth/server/internal/secrets"
	"berth.dev/berth/server/internal/tasks"
	"berth.dev/berth/server/internal/tunnel"
	"berth.dev/berth/server/internal/webhook"
)

const (
	// drainTimeout is how long calls get to finish when the server stops.
	drainTimeout = 15 * time.Second
	// maxHeaderBytes leaves room for an ID token that lists hundreds of groups.
	maxHeaderBytes = 64 << 10
)

// Serve serves until ctx ends or a listener fails. It then says that it is not
// ready, tells watchers to move, and lets other calls finish.
func Serve(ctx context.Context, config Config) error {
	defer config.REST.Close()
	defer config.GRPC.Close()
	config.Log = cmp.Or(config.Log, slog.Default())
	config.Recheck, config.BodyTimeout = cmp.Or(config.Recheck, 5*time.Second), cmp.Or(config.BodyTimeout, 30*time.Second)
	if err := config.checkExposure(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	restores := restore.NewMonitor(config.Store, config.Log)
	self, grpcTLS, err := tunnel.Identify(cmp.Or(config.AdvertiseAddress, tunnel.AddressOf(config.GRPC)), config.TLS)
	if err != nil {
		return err
	}
	tunnels := tunnel.NewHub(config.Store, self, config.Log)
	defer tunnels.Close()
	entry, healthServer := newGate(serving, config, restores, tunnels)
	grpcServer := entry.Server

	// The gateway's link to the gRPC server never leaves the process.
	pipe := bufconn.Listen(1 << 20)
	conn, err := grpc.NewClient("passthrough:///gateway",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }),
		grpc.WithStaticStreamWindowSize(tunnel.Window), grpc.WithStaticConnWindowSize(16*tunnel.Window),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	httpServer, err := newHTTPServer(ctx, config, conn, entry)
	if err != nil {
		return err
	}

	config.Log.Info("serving", "rest", config.REST.Addr().String(), "grpc", config.GRPC.Addr().String())
	group.Go(func() error { return grpcServer.Serve(secure(config.GRPC, grpcTLS, "h2")) })
	group.Go(func() error { return grpcServer.Serve(pipe) })
	group.Go(func() error {
		var workers sync.WaitGroup
		workers.Go(func() { config.Store.UndoFailures(serving, apps.UndoFailure) })
		workers.Go(func() { webhook.Deliver(serving, config.Store, webhook.NewGuard(config.WebhookNetworks), config.Log) })
		workers.Go(func() {
			config.Store.TendEnvironments(serving, admin.RemoveNamespace(config.Store, tunnels, config.Log))
		})
		workers.Go(func() { config.Store.AdvanceReleases(serving, releases.Advance) })
		workers.Go(func() { restores.Run(serving) })
		workers.Wait()
		return nil
	})
	group.Go(func() error { return httpServer.Serve(secure(config.REST, config.TLS, "h2", "http/1.1")) })
	group.Go(func() error {
		<-ctx.Done()
		healthServer.Shutdown()
		time.Sleep(config.ShutdownDelay)
		stopServing()
		drain(context.WithoutCancel(ctx), httpServer, grpcServer)
		return nil
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// secure wraps a listener in TLS, if there is any. Credentials on the gRPC server
// would apply to the gateway's pipe too.
func secure(listener net.Listener, config *tls.Config, protocols ...string) net.Listener {
	if config == nil {
		return listener
	}
	config = config.Clone()
	config.NextProtos = protocols
	return tls.NewListener(listener, config)
}

func newGate(serving context.Context, config Config, restores *restore.Monitor, tunnels *tunnel.Hub) (*gate.Gate, *health.Server) {
	auth := access.NewAuthenticator(config.Store, config.OIDC, config.AdminToken)
	entry := gate.New(serving, gate.Config{
		Store: config.Store, Auth: auth, Restores: restores, Limits: access.NewLimits(config.RateLimit, config.inFlightPerCaller(), config.MaxStreams),
		MaxInFlight: config.MaxInFlight, Recheck: config.Recheck, BodyTimeout: config.BodyTimeout, Log: config.Log,
	},
		grpc.ConnectionTimeout(10*time.Second),
		// A little more than REST's, so that the gateway can pass on whatever that has let in.
		grpc.MaxHeaderListSize(maxHeaderBytes+8<<10),
		grpc.StaticStreamWindowSize(tunnel.Window), grpc.StaticConnWindowSize(16*tunnel.Window),
		// Reused goroutines have grown their stacks already.
		grpc.NumStreamWorkers(64),
		// Pings find peers that vanished, in both directions.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 20 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	)
	apps.Register(entry, config.Store, restores, config.Log)
	releases.Register(entry, config.Store, tunnels, config.consoleURL())
	admin.Register(entry, config.Store, auth, &pb.LoginOptions{Open: config.NoAuth, Issuers: config.OIDC.LoginIssuers(), ServerVersion: version.String()})
	instances.Register(entry, config.Store, tunnels, config.Recheck)
	tasks.Register(entry, config.Store)
	link.Register(entry, config.Store, restores, tunnels, config.Log)
	tunnel.Register(entry, tunnels)
	secrets.Register(entry, config.Store)
	healthServer := health.NewServer()
	for service := range entry.Server.GetServiceInfo() {
		healthServer.SetServingStatus(service, healthpb.HealthCheckResponse_SERVING)
	}
	healthpb.RegisterHealthServer(entry.Server, healthServer)
	reflection.Register(entry.Server)
	return entry, healthServer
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
