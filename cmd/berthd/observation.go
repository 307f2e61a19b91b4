package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"

	"berth.dev/berth/internal/daemon"
	"berth.dev/berth/internal/telemetry"
)

// observationFlags are the same for the server and the reconciler.
type observationFlags struct {
	address string
	pprof   bool
}

func (f *observationFlags) add(flags *pflag.FlagSet, served string) {
	flags.StringVar(&f.address, "metrics-listen", "", "the address of "+served+" (default none)")
	flags.BoolVar(&f.pprof, "pprof", false, "serve profiles at "+telemetry.ProfilesPath+" on that address")
}

func (f *observationFlags) start(ctx context.Context, service string) (stop func(), err error) {
	if f.pprof && f.address == "" {
		return nil, errors.New("--pprof serves on the metrics port; set --metrics-listen too")
	}
	return telemetry.ExportTraces(ctx, service)
}

// handlers returns what to serve beside /metrics, by path.
func (f *observationFlags) handlers() map[string]http.Handler {
	if !f.pprof {
		return nil
	}
	return map[string]http.Handler{telemetry.ProfilesPath: telemetry.Profiles()}
}

// serve serves for as long as the process lives, so that it can be watched stopping.
func (f *observationFlags) serve(ctx context.Context) error {
	if f.address == "" {
		return nil
	}
	listener, err := daemon.Listen(ctx, "metrics-listen", f.address)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	for path, handler := range f.handlers() {
		mux.Handle(path, handler)
	}
	slog.Info("serving metrics", "address", listener.Addr().String())
	metrics := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { slog.Error("metrics are no longer served", "error", metrics.Serve(listener)) }()
	return nil
}
