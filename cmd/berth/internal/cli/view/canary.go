package view

import (
	"fmt"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// Canary says in a line how far an app's canary has come, or returns "" if it has none.
func Canary(app *pb.AppService) string {
	c := app.GetStatus().GetCanary()
	switch {
	case c == nil || app.GetStatus().GetObservedGeneration() < app.GetRolloutGeneration():
		return ""
	case c.GetState() == pb.CanaryStatus_FAILED:
		return fmt.Sprintf("canary failed at step %d of %d", c.GetStep(), c.GetSteps())
	case c.GetState() == pb.CanaryStatus_PROMOTING:
		return "canary passed; replacing the stable pods"
	case c.GetState() == pb.CanaryStatus_FINISHING:
		return "canary passed; removing it"
	}
	share := fmt.Sprintf("%d%% of the traffic", c.GetPercent())
	if c.GetPercent() != c.GetTargetPercent() {
		share += fmt.Sprintf(" (%d%% asked for)", c.GetTargetPercent())
	}
	doing := c.GetMessage()
	if c.GetState() == pb.CanaryStatus_WAITING {
		doing = fmt.Sprintf("Waiting for: berth canary advance %s", ShortName(app.GetName()))
	}
	return fmt.Sprintf("canary step %d of %d, %s. %s", c.GetStep(), c.GetSteps(), share, doing)
}

// CanaryChecks returns a line for each check of that canary, with its last sample.
func CanaryChecks(app *pb.AppService) (lines []string) {
	if Canary(app) == "" {
		return nil
	}
	for _, check := range app.GetStatus().GetCanary().GetChecks() {
		text := strings.ToLower(strings.ReplaceAll(check.GetResult(), "_", " "))
		switch {
		case text == "":
			text = "warming up"
		case check.Value != nil:
			text = fmt.Sprintf("%.4g, %s (%s)", check.GetValue(), text, bounds(check))
		}
		lines = append(lines, fmt.Sprintf("check %s: %s", check.GetName(), text))
	}
	return lines
}

func bounds(check *pb.CanaryCheckStatus) string {
	var parts []string
	if check.Min != nil {
		parts = append(parts, fmt.Sprint("min ", check.GetMin()))
	}
	if check.Max != nil {
		parts = append(parts, fmt.Sprint("max ", check.GetMax()))
	}
	return strings.Join(parts, ", ")
}
