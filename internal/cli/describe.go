package cli

import (
	"fmt"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/cli/output"
	"berth.dev/berth/internal/names"
)

var appColumns = []output.Column[*pb.AppService]{
	{Title: "NAME", Cell: func(app *pb.AppService) string { return names.ID(app.GetName()) }},
	{Title: "STATE", Cell: func(app *pb.AppService) string { return app.GetStatus().GetState().String() }},
	{Title: "READY", Cell: readyPods},
	{Title: "IMAGE", Cell: func(app *pb.AppService) string { return app.GetSpec().GetImage() }},
	{Title: "GENERATION", Cell: func(app *pb.AppService) string { return fmt.Sprint(app.GetGeneration()) }},
	{Title: "AGE", Cell: func(app *pb.AppService) string { return output.Age(time.Since(app.GetCreateTime().AsTime())) }},
}

var environmentColumn = []output.Column[*pb.AppService]{
	{Title: "ENVIRONMENT", Cell: func(app *pb.AppService) string {
		name, _ := names.ParseApp(app.GetName())
		return name.Environment
	}},
}

// readyPods is "ready/desired", or "-" until the cluster has reported.
func readyPods(app *pb.AppService) string {
	replicas := app.GetStatus().GetReplicas()
	if replicas == nil {
		return "-"
	}
	return fmt.Sprintf("%d/%d", replicas.GetReady(), replicas.GetDesired())
}

// stateLines says how an app is doing, and what keeps it from being ready.
func stateLines(app *pb.AppService) []string {
	if app == nil {
		return nil
	}
	state := "  state: " + app.GetStatus().GetState().String()
	if app.GetStatus().GetReplicas() != nil {
		state += ", " + readyPods(app) + " pods ready"
	}
	return append([]string{state}, problemLines(app)...)
}

func problemLines(app *pb.AppService) (lines []string) {
	for _, problem := range app.GetStatus().GetProblems() {
		cause := problem.GetReason()
		if container := problem.GetContainer(); container != "" {
			cause += " in container " + container
		}
		lines = append(lines, output.Line("  "+cause+": "+problem.GetMessage()))
		if hint := problem.GetHint(); hint != "" {
			lines = append(lines, output.Line("    hint: "+hint))
		}
	}
	return lines
}
