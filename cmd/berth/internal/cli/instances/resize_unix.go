//go:build !windows

package instances

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// resizeHints yields whenever the terminal's size may have changed.
func resizeHints(ctx context.Context) <-chan os.Signal {
	hints := make(chan os.Signal, 1)
	signal.Notify(hints, syscall.SIGWINCH)
	context.AfterFunc(ctx, func() { signal.Stop(hints) })
	return hints
}
