// Package tasks serves the commands that run once with an app's image.
package tasks

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

// Register adds the service to a server.
func Register(server grpc.ServiceRegistrar, db *store.Store) {
	pb.RegisterTasksServer(server, &service{store: db})
}

type service struct {
	pb.UnimplementedTasksServer
	store *store.Store
}

type taskRequest interface {
	gate.AppRequest
	GetTaskId() string
}

func nameOf(request taskRequest) string {
	return names.Task(gate.AppName(request).String(), request.GetTaskId())
}

func (s *service) GetTask(ctx context.Context, request *pb.GetTaskRequest) (*pb.Task, error) {
	task, err := s.store.Task(ctx, nameOf(request))
	if err != nil {
		return nil, err
	}
	return task, s.show(ctx, request, task)
}

func (s *service) ListTasks(ctx context.Context, request *pb.ListTasksRequest) (*pb.ListTasksResponse, error) {
	page, err := s.store.ListTasks(ctx, gate.AppName(request), request.GetFilter(), rpc.Page(request))
	if err != nil {
		return nil, err
	}
	return &pb.ListTasksResponse{Tasks: page.Items, NextPageToken: page.NextToken}, s.show(ctx, request, page.Items...)
}

var errWaitOver = errors.New("the wait timed out")

func (s *service) WaitTask(ctx context.Context, request *pb.WaitTaskRequest) (*pb.Task, error) {
	task, err := s.store.Task(ctx, nameOf(request))
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, cmp.Or(request.GetTimeout(), durationpb.New(time.Minute)).AsDuration(), errWaitOver)
	defer cancel()
	if task, err = s.store.AwaitTask(waiting, task); err != nil && !errors.Is(context.Cause(waiting), errWaitOver) {
		return nil, err
	}
	return task, s.show(ctx, request, task)
}

func (s *service) CancelTask(ctx context.Context, request *pb.CancelTaskRequest) (*pb.Task, error) {
	return rpc.Commit(ctx, request, request.GetEtag(), func(w store.Write) (store.Result[*pb.Task], error) {
		return s.store.CancelTask(ctx, w, nameOf(request))
	})
}

// show fits an app's tasks to the caller. It says so if their cluster is silent, as their state may then be old.
func (s *service) show(ctx context.Context, request gate.AppRequest, tasks ...*pb.Task) error {
	app, err := s.store.GetApp(ctx, gate.AppName(request))
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if app.GetStatus().GetState() == pb.AppServiceStatus_UNKNOWN && !lifecycle.HasEnded(task) {
			task.Problems = append(task.Problems, &pb.Problem{
				Reason: reason.ClusterDisconnected, Message: "The cluster is not reporting, so this state may be old.",
				Hint: "Ask the cluster's operators to check it. A task that has not started after 10 minutes fails.",
			})
		}
		if gate.CallOf(ctx).Role < access.Deployer {
			spec.RedactTask(task)
		}
	}
	return nil
}
