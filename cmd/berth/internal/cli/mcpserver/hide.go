package mcpserver

import (
	"context"
	"errors"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
)

// scrubber returns a function that blanks an app's hidden values in text that its containers or
// its cluster wrote. It knows those of every kept revision, as a pod may run any of them, and those of its tasks.
func (t *tools) scrubber(ctx context.Context, app string) (func(string) string, error) {
	var specs []*pb.AppServiceSpec
	for revision, err := range t.API.Revisions(ctx, &pb.ListRevisionsRequest{AppServiceId: app, PageSize: 1000}) {
		if errors.Is(err, client.ErrNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		specs = append(specs, revision.GetSpec())
	}
	for task, err := range t.API.Tasks(ctx, &pb.ListTasksRequest{AppServiceId: app, Filter: "kind = REQUESTED", PageSize: 1000}) {
		if errors.Is(err, client.ErrNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		specs = append(specs, &pb.AppServiceSpec{Command: task.GetCommand(), Args: task.GetArgs(), Env: task.GetEnv()})
	}
	return spec.Scrubber(specs...), nil
}

// scrubProblems blanks an app's hidden values in problems, and keeps the rest of a crash's last lines.
func (t *tools) scrubProblems(ctx context.Context, app string, problems []*pb.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	scrub, err := t.scrubber(ctx, app)
	if err != nil {
		return err
	}
	for _, p := range problems {
		p.Message, p.Hint, p.LogTail = scrub(p.GetMessage()), scrub(p.GetHint()), scrub(p.GetLogTail())
	}
	return nil
}

// hideQuotes drops the text of a change's problems where it can quote a value. Blanking would not
// do, as the values are not known once the release has deleted the app again, or to an approver.
func hideQuotes(change *pb.Change) {
	for _, problem := range change.GetProblems() {
		if release.MayQuote(problem) {
			problem.Message, problem.Hint = "It can quote a hidden value. See get_problems, or ask a person to read the release.", reason.Lookup(problem.GetReason()).Hint
		}
	}
}

// brief returns what a list or a write says of an app. No part of it can hold a hidden value.
func brief(app *pb.AppService) *pb.AppService {
	status := &pb.AppServiceStatus{State: app.GetStatus().GetState(), Replicas: app.GetStatus().GetReplicas(), Addresses: app.GetStatus().GetAddresses()}
	for _, problem := range app.GetStatus().GetProblems() {
		status.Problems = append(status.Problems, &pb.Problem{Reason: problem.GetReason()})
	}
	return &pb.AppService{
		Name: app.GetName(), Labels: app.GetLabels(), Generation: app.GetGeneration(), Paused: app.GetPaused(), UpdateTime: app.GetUpdateTime(),
		Spec: &pb.AppServiceSpec{Image: app.GetSpec().GetImage()}, Status: status,
	}
}
