package session

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	pb "berth.dev/berth/gen/berth/v1"
)

// ExplainFlag words a bad number for people, where pflag would quote strconv. Other errors pass through.
func ExplainFlag(_ *cobra.Command, err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok || !strings.Contains(invalid.GetFlag().Value.Type(), "int") {
		return err
	}
	flag, fault := invalid.GetFlag(), "is not a whole number"
	if errors.Is(err, strconv.ErrRange) || flag.Value.Type() == "uint16" && strings.HasPrefix(invalid.GetValue(), "-") {
		fault = "is out of range"
	}
	_, usage := pflag.UnquoteUsage(flag)
	return fmt.Errorf("--%s: %q %s; give %s", flag.Name, invalid.GetValue(), fault, usage)
}

// ParseDuration reads a duration above zero, which may also be in days.
func ParseDuration(text string) (time.Duration, bool) {
	if count, ok := strings.CutSuffix(text, "d"); ok {
		days, err := strconv.ParseUint(count, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err == nil && days > 0
	}
	duration, err := time.ParseDuration(text)
	return duration, err == nil && duration > 0
}

// ParseEventTypes reads the values of a flag, in any case and with hyphens or underscores.
func ParseEventTypes(flag string, texts []string) (types []pb.Event_Type, _ error) {
	for _, text := range texts {
		number := pb.Event_Type_value[strings.ToUpper(strings.ReplaceAll(text, "-", "_"))]
		if number == 0 {
			return nil, exit.Usagef("%s: %q is no type of event; use one of %s", flag, text, strings.Join(eventTypes(), ", "))
		}
		types = append(types, pb.Event_Type(number))
	}
	return types, nil
}

// CompleteEventTypes offers the types of event.
func CompleteEventTypes(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return eventTypes(), cobra.ShellCompDirectiveNoFileComp
}

func eventTypes() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(pb.Event_Type_value)), func(name string) bool { return pb.Event_Type_value[name] == 0 })
}

// ParseTime reads a flag that takes a time, or a duration that fromNow turns into one.
func ParseTime(flag, text string, fromNow func(time.Duration) time.Time) (time.Time, error) {
	if duration, ok := ParseDuration(text); ok {
		return fromNow(duration), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, exit.Usagef("%s takes a duration such as 90m or 7d, or a time such as 2026-01-31, not %q", flag, text)
}
