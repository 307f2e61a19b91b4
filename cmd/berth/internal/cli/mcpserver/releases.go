package mcpserver

import (
	"context"

	"google.golang.org/protobuf/proto"

	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
)

func (t *tools) addReleaseTools() {
	add(t, "plan", reads, "Say what changes to apps would do, and store nothing: the diff, whether pods restart, what the policy or the cluster would refuse, and which approvals are needed.", t.plan)
	add(t, "get_release", reads, "Return a release, with the state, diff and problems of each change. It can wait for the release to end first.", t.getRelease)
}

// plan answers alike whether or not its input matches a hidden value, or it could be used to test guesses.
// For that reason its problems are not searched for such values either, and lose the words that could quote one.
func (t *tools) plan(ctx context.Context, input changes) (string, error) {
	for i := range input.Changes {
		input.Changes[i].blind = true
	}
	draft, err := t.releaseOf(ctx, input)
	if err != nil {
		return "", err
	}
	plan, err := t.API.PlanRelease(ctx, &pb.PlanReleaseRequest{Release: draft})
	if err != nil {
		return "", err
	}
	for _, change := range plan.GetChanges() {
		release.WithholdQuotes(change.GetProblems())
	}
	return withChanges(plan, plan.GetChanges())
}

type getReleaseInput struct {
	Release string `json:"release" jsonschema:"the release's id or name"`
	waiting
}

func (t *tools) getRelease(ctx context.Context, input getReleaseInput) (string, error) {
	found, err := t.API.WaitRelease(ctx, &pb.WaitReleaseRequest{ReleaseId: input.Release, Timeout: input.timeout()})
	if err != nil {
		return "", err
	}
	return showRelease(found)
}

func showRelease(r *pb.Release) (string, error) {
	for _, change := range r.GetChanges() {
		hideQuotes(change)
	}
	return withChanges(r, r.GetChanges())
}

// withChanges returns a reply that holds changes, without what they were given and the hidden
// values in their diffs. If it is too long, the diffs give way to the rest.
func withChanges(reply proto.Message, changes []*pb.Change) (string, error) {
	release.DropBodies(changes)
	view.HideSensitive(changes)
	if text, err := asJSON(reply); err != nil || len(text) <= maxReply {
		return text, err
	}
	for _, change := range changes {
		change.Diff = nil
	}
	text, err := asJSON(reply)
	return "[The diffs are too long, and are left out.]\n" + text, err
}
