package server

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/rs/cors"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/loopback"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/rest"
)

// admitOrigins lets the pages of the listed sites call the API, and no others.
func admitOrigins(api http.Handler, config Config) (http.Handler, error) {
	for _, origin := range config.CORSOrigins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host {
			return nil, fmt.Errorf("--cors-origins: %q is not an origin; write it as https://portal.example.com, with no path", origin)
		}
	}
	if config.NoAuth {
		api = localCallersOnly(api, config.CORSOrigins)
	}
	if len(config.CORSOrigins) == 0 {
		return api, nil // The library would take an empty list for all.
	}
	return cors.New(cors.Options{
		AllowedOrigins: config.CORSOrigins,
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowedHeaders: []string{"Authorization", "Content-Type", "Idempotency-Key", "If-Match", "If-None-Match", "Last-Event-ID", "Traceparent", "Tracestate"},
		ExposedHeaders: []string{"ETag", "Idempotent-Replayed", "Request-Id", "Retry-After"},
		MaxAge:         600,
	}).Handler(api), nil
}

// localCallersOnly keeps web pages away from a server that asks for no token.
// A page can post to loopback from its own origin, or point its own name at it.
func localCallersOnly(next http.Handler, trusted []string) http.Handler {
	origins := http.NewCrossOriginProtection()
	for _, origin := range trusted {
		_ = origins.AddTrustedOrigin(origin) // Its form has been checked.
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !loopback.Is(r.Host) || origins.Check(r) != nil {
			rest.WriteError(w, apierror.New(pb.Failure_PERMISSION_DENIED,
				"with --no-auth the server answers only to localhost, and takes no writes from other sites' pages"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
