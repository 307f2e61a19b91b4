package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"google.golang.org/grpc"

	"berth.dev/berth/server/internal/console"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rest"
)

// newHTTPServer returns a server that is ready until wanted ends.
func newHTTPServer(wanted context.Context, config Config, conn *grpc.ClientConn, entry *gate.Gate) (*http.Server, error) {
	api, err := rest.New(wanted, conn, entry)
	if err != nil {
		return nil, err
	}
	if api, err = admitOrigins(console.New(api, config.OIDC.LoginIssuers()), config); err != nil {
		return nil, err
	}
	handler := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			fmt.Fprintln(w, "ok")
		case "/readyz":
			ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
			defer cancel()
			switch {
			case wanted.Err() != nil:
				http.Error(w, "stopping", http.StatusServiceUnavailable)
			case config.Store.Ping(ctx) != nil:
				http.Error(w, "the database is unavailable", http.StatusServiceUnavailable)
			default:
				fmt.Fprintln(w, "ok")
			}
		default:
			api.ServeHTTP(w, r)
		}
	}
	return &http.Server{
		Handler:           http.HandlerFunc(handler),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
		// These are mostly the failed handshakes of probes and scanners.
		ErrorLog: slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
	}, nil
}
