// Package flagenv gives every flag a BERTH_* environment variable.
package flagenv

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// Help tells users of the rule. It belongs at the end of a command's description.
const Help = "Every flag has a variable: --grpc-listen is BERTH_GRPC_LISTEN, and so on. A flag overrides its variable."

// Apply sets each flag that was not given from its variable, if that is not empty.
func Apply(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "BERTH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		if flag.Changed || value == "" || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if err := flags.Set(flag.Name, value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", variable, err))
		}
	})
	return errors.Join(errs...)
}
