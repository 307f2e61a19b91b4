package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"berth.dev/berth/internal/daemon"
	"berth.dev/berth/server"
	"berth.dev/berth/store"
)

var errNoDatabase = errors.New("set --database-url or BERTH_DATABASE_URL, such as postgres://USER:PASSWORD@HOST/DATABASE")

type serverFlags struct {
	databaseURL, listen, grpcListen, metricsListen, adminTokenFile string
	noAuth, allowPlaintext                                         bool
}

func serverCommand() *cobra.Command {
	var f serverFlags
	command := &cobra.Command{
		Use: "server", Short: "Serve the API over gRPC and REST", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.serve(command.Context()) },
	}
	flags := command.Flags()
	flags.StringVar(&f.databaseURL, "database-url", "", "the Postgres connection string")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the address of REST, /healthz and /readyz")
	flags.StringVar(&f.grpcListen, "grpc-listen", "127.0.0.1:9090", "the address of gRPC")
	flags.StringVar(&f.metricsListen, "metrics-listen", "", "the address of /metrics (default none)")
	flags.StringVar(&f.adminTokenFile, "admin-token-file", "", "a file with the token that callers must send")
	flags.BoolVar(&f.noAuth, "no-auth", false, "ask for no token; on loopback only")
	flags.BoolVar(&f.allowPlaintext, "allow-plaintext", false, "listen beyond loopback, behind something that adds TLS")
	return command
}

func (f *serverFlags) serve(ctx context.Context) (err error) {
	if f.databaseURL == "" {
		return errNoDatabase
	}
	if os.Getenv("GOGC") == "" {
		// The server's heap is a few megabytes, which the default would collect constantly.
		debug.SetGCPercent(400)
	}
	config := server.Config{NoAuth: f.noAuth, AllowPlaintext: f.allowPlaintext}
	if config.AdminToken, err = readToken("admin-token-file", f.adminTokenFile); err != nil {
		return err
	}
	if config.REST, err = daemon.Listen(ctx, "listen", f.listen); err != nil {
		return err
	}
	if config.GRPC, err = daemon.Listen(ctx, "grpc-listen", f.grpcListen); err != nil {
		return err
	}
	if err := serveMetrics(ctx, f.metricsListen); err != nil {
		return err
	}
	if config.Store, err = store.Open(ctx, store.Config{URL: f.databaseURL}); err != nil {
		return err
	}
	defer config.Store.Close()
	return server.Serve(ctx, config)
}

// serveMetrics serves for as long as the process lives, so that it can be watched stopping.
func serveMetrics(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	listener, err := daemon.Listen(ctx, "metrics-listen", address)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	metrics := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { slog.Error("metrics are no longer served", "error", metrics.Serve(listener)) }()
	return nil
}

func migrateCommand() *cobra.Command {
	var databaseURL string
	command := &cobra.Command{
		Use: "migrate", Short: "Bring the database's schema up to date, as a server does when it starts", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if databaseURL == "" {
				return errNoDatabase
			}
			if err := store.Migrate(command.Context(), databaseURL); err != nil {
				return err
			}
			slog.Info("the schema is up to date")
			return nil
		},
	}
	command.Flags().StringVar(&databaseURL, "database-url", "", "the Postgres connection string")
	return command
}
