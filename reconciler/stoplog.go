package reconciler

import (
	"context"
	"errors"
	"log/slog"
)

// stopLog drops the errors that Kubernetes' libraries make of being told to stop:
// a request that is cancelled, and the end of the election. Any other still shows.
type stopLog struct {
	slog.Handler
	stopped func() error
}

func (l stopLog) Handle(ctx context.Context, record slog.Record) error {
	if l.stopped() != nil && isAboutStopping(record) {
		return nil
	}
	return l.Handler.Handle(ctx, record)
}

func (l stopLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return stopLog{l.Handler.WithAttrs(attrs), l.stopped}
}

func (l stopLog) WithGroup(name string) slog.Handler {
	return stopLog{l.Handler.WithGroup(name), l.stopped}
}

func isAboutStopping(record slog.Record) bool {
	for attr := range record.Attrs {
		// controller-runtime has no name for the second.
		if err, ok := attr.Value.Any().(error); ok && (errors.Is(err, context.Canceled) || err.Error() == "leader election lost") {
			return true
		}
	}
	return false
}
