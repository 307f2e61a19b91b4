package conversion

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// callTimeout is how long the API server waits for a conversion.
const callTimeout = 30 * time.Second

// Serve answers over TLS until ctx ends. It takes up a renewed certificate as it runs.
func Serve(ctx context.Context, listener net.Listener, certFile, keyFile string) error {
	defer listener.Close()
	certificate, err := certwatcher.New(certFile, keyFile)
	if err != nil {
		return fmt.Errorf("read the certificate and its key: %w", err)
	}
	server := &http.Server{
		Handler:     Handler(),
		TLSConfig:   &tls.Config{GetCertificate: certificate.GetCertificate},
		ReadTimeout: callTimeout,
		IdleTimeout: 2 * time.Minute,
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	slog.Info("serving conversions", "address", listener.Addr().String())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return certificate.Start(ctx) })
	group.Go(func() error { return server.ServeTLS(listener, "", "") })
	group.Go(func() error {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		return server.Shutdown(ctx)
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
