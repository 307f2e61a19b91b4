package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// addTimeoutFlag gives a command that waits its --timeout.
func addTimeoutFlag(command *cobra.Command, timeout *time.Duration) {
	*timeout = 5 * time.Minute
	command.Flags().Var((*timeoutFlag)(timeout), "timeout", "how long to wait; 0 looks once")
}

// timeoutFlag is a duration that is not negative.
type timeoutFlag time.Duration

func (t *timeoutFlag) Set(text string) error {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < 0 {
		return errors.New("write a duration such as 90s or 5m")
	}
	*t = timeoutFlag(timeout)
	return nil
}

func (t *timeoutFlag) String() string { return time.Duration(*t).String() }

func (*timeoutFlag) Type() string { return "duration" }
