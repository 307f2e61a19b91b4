package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// WaitAppService waits for a rollout. It first settles which app and generation
// that is, so that a retry cannot end on someone else's later write.
func (c *Client) WaitAppService(ctx context.Context, request *pb.WaitAppServiceRequest, options ...grpc.CallOption) (*pb.WaitAppServiceResponse, error) {
	if request.GetUid() == "" || request.GetGeneration() == 0 {
		app, err := c.GetAppService(ctx, &pb.GetAppServiceRequest{Environment: request.GetEnvironment(), AppServiceId: request.GetAppServiceId()})
		if err != nil && Reason(err) != pb.Failure_NOT_FOUND {
			return nil, err
		}
		request = proto.CloneOf(request)
		request.Uid, request.Generation = cmp.Or(request.GetUid(), app.GetUid()), cmp.Or(request.GetGeneration(), app.GetGeneration())
	}
	return c.AppServicesClient.WaitAppService(ctx, request, options...)
}

// Apps yields the apps of every page of a list. An error is the last thing yielded.
func (c *Client) Apps(ctx context.Context, request *pb.ListAppServicesRequest) iter.Seq2[*pb.AppService, error] {
	return func(yield func(*pb.AppService, error) bool) {
		request := proto.CloneOf(request)
		for {
			page, err := c.ListAppServices(ctx, request)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, app := range page.GetAppServices() {
				if !yield(app, nil) {
					return
				}
			}
			if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
				return
			}
		}
	}
}

// Watch yields the events of a watch. When the connection breaks or the server
// stops, it resumes from the last cursor, for as long as ctx lasts.
//
// An error is the last thing yielded. After CURSOR_EXPIRED, drop what you know
// and watch again with no cursor.
func (c *Client) Watch(ctx context.Context, request *pb.WatchAppServicesRequest) iter.Seq2[*pb.WatchAppServicesResponse, error] {
	return func(yield func(*pb.WatchAppServicesResponse, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		request := proto.CloneOf(request)
		var pause Backoff
		for {
			stream, err := c.WatchAppServices(ctx, request)
			for err == nil {
				var event *pb.WatchAppServicesResponse
				if event, err = stream.Recv(); err == nil {
					request.Cursor, pause = event.GetCursor(), Backoff{}
					if !yield(event, nil) {
						return
					}
				}
			}
			if broke := isTransient(err) || errors.Is(err, io.EOF); !broke || !pause.Wait(ctx, err) {
				yield(nil, err)
				return
			}
		}
	}
}
