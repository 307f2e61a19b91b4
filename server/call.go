package server

import (
	"context"
	"crypto/rand"
	"path"
	"strings"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/store"
)

// call is what the gate has learnt of one call. Handlers find it in their context.
type call struct {
	method string
	// id is the idempotency key, or random if there is none.
	id     string
	caller *access.Caller
	// role is the caller's in the environment that the request names.
	role access.Role
	// app is the name of the app that a valid request is about, if any.
	app       string
	staysOpen bool
}

type callKey struct{}

func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

// origin is how the history records this call.
func (c *call) origin(request proto.Message) store.Origin {
	origin := store.Origin{Actor: c.caller.Actor, Method: path.Base(c.method), RequestID: c.id}
	if request, ok := request.(interface{ GetMessage() string }); ok {
		origin.Message = request.GetMessage()
	}
	return origin
}

// requestID takes a nil request for one that has not arrived yet.
func requestID(ctx context.Context, request proto.Message) string {
	if write, ok := request.(writeRequest); ok {
		if key, _ := idempotencyKey(ctx, write.GetRequestId()); key != "" { // The handler refuses a bad one.
			return key
		}
	}
	return strings.ToLower(rand.Text())
}

func bearerToken(ctx context.Context) string {
	for _, value := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(token)
		}
	}
	return ""
}
