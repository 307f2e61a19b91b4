package mcpserver

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

func (t *tools) addHistoryTools() {
	add(t, "list_revisions", reads, "List an app's revisions, newest first: who deployed which image, why, and how the rollout ended.", t.listRevisions)
	add(t, "list_events", reads, "List what happened to an app or in an environment, newest first, with who did it and which fields changed.", t.listEvents)
}

func (t *tools) listRevisions(ctx context.Context, input appPage) (string, error) {
	name, err := t.nameOf(input.App)
	if err != nil {
		return "", err
	}
	return fittingPage(20, func(size int32) (proto.Message, error) {
		list, err := t.API.ListRevisions(ctx, &pb.ListRevisionsRequest{AppServiceId: name, PageSize: size, PageToken: input.PageToken})
		for i, revision := range list.GetRevisions() {
			revision = spec.RedactRevision(revision)
			revision.Spec, revision.Annotations = &pb.AppServiceSpec{Image: revision.GetSpec().GetImage()}, nil
			list.Revisions[i] = revision
		}
		return list, err
	})
}

type listEventsInput struct {
	App         string `json:"app,omitempty" jsonschema:"only this app, as ENVIRONMENT/ID or its full name"`
	Environment string `json:"environment,omitempty" jsonschema:"only this environment; by default all"`
	Filter      string `json:"filter,omitempty" jsonschema:"a filter on type, actor, resource and time, such as: type = ROLLOUT_FAILED AND time > \"2026-01-31T00:00:00Z\""`
	page
}

func (t *tools) listEvents(ctx context.Context, input listEventsInput) (string, error) {
	return fittingPage(30, func(size int32) (proto.Message, error) {
		events, next, err := t.eventsPage(ctx, input, size)
		for _, event := range events {
			// The command of an exec may hold a password.
			event.Command = nil
		}
		return &pb.ListEventsResponse{Events: events, NextPageToken: next}, err
	})
}

func (t *tools) eventsPage(ctx context.Context, input listEventsInput, size int32) (_ []*pb.Event, nextPageToken string, _ error) {
	if input.App == "" {
		list, err := t.API.ListEvents(ctx, &pb.ListEventsRequest{
			Environment: cmp.Or(input.Environment, t.Flags.Environment, names.All), Filter: input.Filter, PageSize: size, PageToken: input.PageToken,
		})
		return list.GetEvents(), list.GetNextPageToken(), err
	}
	name, err := t.nameOf(input.App)
	if err != nil {
		return nil, "", err
	}
	list, err := t.API.ListAppServiceEvents(ctx, &pb.ListAppServiceEventsRequest{
		Environment: input.Environment, AppServiceId: name, Filter: input.Filter, PageSize: size, PageToken: input.PageToken,
	})
	return list.GetEvents(), list.GetNextPageToken(), err
}
