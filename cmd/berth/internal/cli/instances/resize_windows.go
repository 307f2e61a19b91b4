package instances

import (
	"context"
	"time"
)

// resizeHints yields whenever the terminal's size may have changed. Windows has no signal for that.
func resizeHints(context.Context) <-chan time.Time { return time.Tick(250 * time.Millisecond) }
