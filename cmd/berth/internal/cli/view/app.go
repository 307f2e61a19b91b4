// Package view puts the API's resources into words and columns.
package view

import (
	"fmt"
	"slices"
	"strings"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// AppColumns returns the columns for the apps of an environment, or of [names.All].
func AppColumns(environment string) []output.Column[*pb.AppService] {
	columns := []output.Column[*pb.AppService]{
		{Title: "NAME", Cell: ID[*pb.AppService]},
		{Title: "STATE", Cell: State},
		{Title: "READY", Cell: ReadyPods},
		{Title: "IMAGE", Cell: func(app *pb.AppService) string { return app.GetSpec().GetImage() }},
		{Title: "GENERATION", Cell: func(app *pb.AppService) string { return fmt.Sprint(app.GetGeneration()) }},
		{Title: "AGE", Cell: Age[*pb.AppService]},
	}
	if environment != names.All {
		return columns
	}
	return slices.Insert(columns, 0, output.Column[*pb.AppService]{
		Title: "ENVIRONMENT", Cell: func(app *pb.AppService) string { return NameOf(app).Environment },
	})
}

// NameOf returns the ids of an app from the server.
func NameOf(app *pb.AppService) names.App {
	name, _ := names.ParseApp(app.GetName())
	return name
}

// State is an app's state, and whether it is paused.
func State(app *pb.AppService) string {
	if app.GetPaused() {
		return app.GetStatus().GetState().String() + " (paused)"
	}
	return app.GetStatus().GetState().String()
}

// ReadyPods is "ready/desired", or "-" until the cluster has reported. The extra pods of a rollout are not counted.
func ReadyPods(app *pb.AppService) string {
	replicas := app.GetStatus().GetReplicas()
	if replicas == nil {
		return "-"
	}
	return fmt.Sprintf("%d/%d", min(replicas.GetReady(), replicas.GetDesired()), replicas.GetDesired())
}

// Health is an app's state with its pods.
func Health(app *pb.AppService) string {
	if app.GetStatus().GetReplicas() == nil {
		return State(app)
	}
	return State(app) + ", " + ReadyPods(app) + " pods ready"
}

// Problem is a problem in one line: its reason, and the first line of its message.
func Problem(problem *pb.Problem) string {
	cause := problem.GetReason()
	if container := problem.GetContainer(); container != "" {
		cause += " in container " + container
	}
	if first, _, _ := strings.Cut(problem.GetMessage(), "\n"); first != "" {
		cause += ": " + first
	}
	return cause
}

// Problems returns indented lines, each of them harmless, for problems with their last output and their hints.
func Problems(problems []*pb.Problem) (lines []string) {
	for _, problem := range problems {
		lines = append(lines, output.Line("  "+Problem(problem)))
		_, rest, _ := strings.Cut(problem.GetMessage(), "\n")
		lines = append(lines, output.Indented("    ", rest)...)
		// The bar keeps a container's output from passing for Berth's own words.
		lines = append(lines, output.Indented("    | ", problem.GetLogTail())...)
		lines = append(lines, output.Indented("    hint: ", problem.GetHint())...)
	}
	return lines
}

// ShortDigest abbreviates an image's digest for a table.
func ShortDigest(digest string) string {
	_, hex, _ := strings.Cut(digest, ":")
	return hex[:min(len(hex), 12)]
}

// Rollback says what a rollback did.
func Rollback(rollback *pb.Rollback) string {
	how := "rolled back"
	if rollback.GetAutomatic() {
		how = "rolled back automatically"
	}
	return fmt.Sprintf("%s from revision %d to %d", how, rollback.GetUndoneGeneration(), rollback.GetRevision())
}

// Promotion says where a promotion came from.
func Promotion(promotion *pb.Promotion) string {
	return fmt.Sprintf("promoted from %s revision %d", ShortName(promotion.GetSource()), promotion.GetSourceRevision())
}
