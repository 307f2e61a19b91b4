package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"google.golang.org/grpc"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/loopback"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/rest"
)

func newHTTPServer(serving context.Context, config Config, conn *grpc.ClientConn) (*http.Server, error) {
	api, err := rest.New(serving, conn)
	if err != nil {
		return nil, err
	}
	api = withPages(api, config)
	if config.NoAuth {
		api = localCallersOnly(api)
	}
	handler := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			fmt.Fprintln(w, "ok")
		case "/readyz":
			ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
			defer cancel()
			if config.Store.Ping(ctx) != nil {
				http.Error(w, "the database is unavailable", http.StatusServiceUnavailable)
				return
			}
			fmt.Fprintln(w, "ok")
		default:
			api.ServeHTTP(w, r)
		}
	}
	return &http.Server{
		Handler:           http.HandlerFunc(handler),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}, nil
}

// localCallersOnly keeps web pages away from a server that asks for no token.
// A page can post to loopback from its own origin, or point its own name at it.
func localCallersOnly(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !loopback.Is(r.Host) || origins.Check(r) != nil {
			rest.WriteError(w, apierror.New(pb.Failure_PERMISSION_DENIED,
				"with --no-auth the server answers only to localhost, and takes no writes from other sites' pages"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
