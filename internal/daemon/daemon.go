// Package daemon holds what berthd and berth-dev both need as processes.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"berth.dev/berth/internal/flagenv"
	"berth.dev/berth/internal/version"
)

// Main runs a command until it ends or the process is told to stop, and exits.
func Main(command *cobra.Command) {
	command.Version = version.String()
	command.Long = command.Long + "\n\n" + flagenv.Help
	command.SilenceUsage, command.SilenceErrors = true, true
	command.CompletionOptions.DisableDefaultCmd = true
	command.PersistentPreRunE = func(command *cobra.Command, _ []string) error { return flagenv.Apply(command.Flags()) }

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := command.ExecuteContext(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && (!interrupted || !errors.Is(err, context.Canceled)) {
		fmt.Fprintf(os.Stderr, "%s: %v\n", command.Name(), err)
		os.Exit(1)
	}
}

// UseLog sends everything that this process logs to one handler, Kubernetes'
// libraries included.
func UseLog(handler slog.Handler) {
	slog.SetDefault(slog.New(handler))
	ctrllog.SetLogger(logr.FromSlogHandler(handler))
	klog.SetLogger(logr.FromSlogHandler(handler))
}

// Listen opens the TCP address that a flag gave.
func Listen(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use by another program; stop it, or choose another address with --%s", address, flag)
	case err != nil:
		return nil, fmt.Errorf("--%s takes HOST:PORT: %w", flag, err)
	}
	return listener, nil
}
