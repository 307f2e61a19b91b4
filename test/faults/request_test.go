package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

// callTimeout is shorter than many faults, so that clients give up on writes that may yet take effect.
const callTimeout = 1500 * time.Millisecond

type verb string

const (
	get    verb = "get"
	create verb = "create"
	apply  verb = "apply"
	patch  verb = "patch"
	remove verb = "delete"
)

// request is what a client asks for. Any write but a delete sets the client's own
// label to its key, so that each one shows in the app and none is a no-op.
type request struct {
	Client int
	Verb   verb
	App    string
	Key    string `json:",omitempty"`
	// A patch leaves out the ones that are zero.
	Image    string `json:",omitempty"`
	Replicas int32  `json:",omitempty"`
	Etag     string `json:",omitempty"`
}

func labelOf(client int) string { return fmt.Sprint("client-", client) }

// send makes one call, and records it.
func (r *run) send(server int, q request) call {
	ctx, cancel := context.WithTimeout(r.ctx, callTimeout)
	defer cancel()
	var header metadata.MD
	c := call{request: q, Server: server, Start: time.Now()}
	reply, err := q.invoke(ctx, r.api[server], grpc.Header(&header))
	c.End = time.Now()
	switch {
	case err == nil:
		c.Reply, c.Replayed = reply, len(header.Get("idempotent-replayed")) > 0
	case slices.Contains(refusals, client.Reason(err)):
		c.Refusal = client.Reason(err)
	default:
		c.Error, c.Unexpected = err.Error(), !isOutage(err)
	}
	r.history.update(func(h *record) { h.Calls = append(h.Calls, c) })
	return c
}

// refusals are the errors that clients earn by racing each other.
var refusals = []pb.Failure_Reason{pb.Failure_NOT_FOUND, pb.Failure_ALREADY_EXISTS, pb.Failure_BEING_DELETED, pb.Failure_ETAG_MISMATCH}

func isOutage(err error) bool {
	return slices.Contains([]codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.Canceled}, status.Code(err))
}

// persist repeats a call on either server until it has an answer, or ctx ends.
func (r *run) persist(ctx context.Context, try func(context.Context, *client.Client) error) error {
	for {
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		err := try(limited, r.api[rand.N(replicas)])
		if cancel(); !isOutage(err) || ctx.Err() != nil || !r.pause(200*time.Millisecond) {
			return err
		}
	}
}

// succeeds is persist for a call that must not be refused. It is false if ctx ends first.
func (r *run) succeeds(ctx context.Context, try func(context.Context, *client.Client) error) bool {
	err := r.persist(ctx, try)
	return !isOutage(err) && assert.NoError(r.t, err)
}

// invoke also sends the key as the message, which ties an event in the history to its write.
func (q request) invoke(ctx context.Context, api *client.Client, option grpc.CallOption) (*pb.AppService, error) {
	body, mask := q.body()
	switch q.Verb {
	case create:
		return api.CreateAppService(ctx, &pb.CreateAppServiceRequest{
			Environment: environment, AppServiceId: q.App, AppService: body, RequestId: q.Key, Message: q.Key,
		}, option)
	case apply:
		return api.ApplyAppService(ctx, &pb.ApplyAppServiceRequest{
			Environment: environment, AppServiceId: q.App, AppService: body, RequestId: q.Key, Message: q.Key,
		}, option)
	case patch:
		return api.UpdateAppService(ctx, &pb.UpdateAppServiceRequest{
			Environment: environment, AppServiceId: q.App, AppService: body, UpdateMask: mask, RequestId: q.Key, Message: q.Key,
		}, option)
	case remove:
		return api.DeleteAppService(ctx, &pb.DeleteAppServiceRequest{
			Environment: environment, AppServiceId: q.App, RequestId: q.Key, Message: q.Key,
		}, option)
	default:
		return api.GetAppService(ctx, &pb.GetAppServiceRequest{Environment: environment, AppServiceId: q.App}, option)
	}
}

func (q request) body() (*pb.AppService, *fieldmaskpb.FieldMask) {
	label := labelOf(q.Client)
	body := &pb.AppService{Etag: q.Etag, Labels: map[string]string{label: q.Key}, Spec: &pb.AppServiceSpec{Image: q.Image}}
	// The suite is about writes, and would spend its time waiting for pods to prove themselves.
	body.Spec.Rollout = &pb.Rollout{MinReadySeconds: new(int32(0))}
	paths := []string{"labels." + label}
	if q.Image != "" {
		paths = append(paths, "spec.image")
	}
	if q.Replicas != 0 {
		body.Spec.Replicas, paths = &q.Replicas, append(paths, "spec.replicas")
	}
	return body, &fieldmaskpb.FieldMask{Paths: paths}
}
