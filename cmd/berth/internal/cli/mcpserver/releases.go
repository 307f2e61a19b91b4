package mcpserver

import (
	"context"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

func (t *tools) addReleaseTools() {
	add(t, "plan", reads, "Say what changes to apps would do, and store nothing: the diff, whether pods restart, what the policy or the cluster would refuse, and which approvals are needed.", t.plan)
	add(t, "get_release", reads, "Return a release, with the state, diff and problems of each change. It can wait for the release to end first.", t.getRelease)
}

func (t *tools) plan(ctx context.Context, input changes) (string, error) {
	release, err := t.releaseOf(ctx, input)
	if err != nil {
		return "", err
	}
	plan, err := t.API.PlanRelease(ctx, &pb.PlanReleaseRequest{Release: release})
	if err != nil {
		return "", err
	}
	return t.withChanges(ctx, plan, plan.GetChanges())
}

type getReleaseInput struct {
	Release string `json:"release" jsonschema:"the release's id or name"`
	waiting
}

func (t *tools) getRelease(ctx context.Context, input getReleaseInput) (string, error) {
	release, err := t.API.WaitRelease(ctx, &pb.WaitReleaseRequest{ReleaseId: input.Release, Timeout: input.timeout()})
	if err != nil {
		return "", err
	}
	return t.withChanges(ctx, release, release.GetChanges())
}

// withChanges returns a reply that holds changes. If it is too long, their diffs give way to the rest.
func (t *tools) withChanges(ctx context.Context, reply proto.Message, changes []*pb.Change) (string, error) {
	if err := t.hideInChanges(ctx, changes); err != nil {
		return "", err
	}
	if text, err := asJSON(reply); err != nil || len(text) <= maxReply {
		return text, err
	}
	for _, change := range changes {
		change.Diff = nil
	}
	text, err := asJSON(reply)
	return "[The diffs are too long, and are left out.]\n" + text, err
}
