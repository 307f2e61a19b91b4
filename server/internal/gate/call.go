package gate

import (
	"context"
	"crypto/rand"
	"path"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/store"
)

// Call is what the gate has learnt of one call. Handlers find it in their context.
type Call struct {
	method string
	// id is the idempotency key, or random if there is none.
	id     string
	Caller *access.Caller
	// Role is the caller's in the environment that the request names.
	Role access.Role
	// app is the name of the app that a valid request is about, if any.
	app       string
	staysOpen bool
	// request is set once it has been decoded.
	request proto.Message
}

type callKey struct{}

// CallOf returns the call that a handler's context belongs to.
func CallOf(ctx context.Context) *Call {
	c, _ := ctx.Value(callKey{}).(*Call)
	return c
}

// Origin is how the history records this call.
func (c *Call) Origin(request proto.Message) store.Origin {
	origin := store.Origin{Actor: c.Caller.Actor, Method: path.Base(c.method), RequestID: c.id, BreakGlass: access.BreaksGlass(request)}
	if request, ok := request.(interface{ GetMessage() string }); ok {
		origin.Message = request.GetMessage()
	}
	return origin
}

// identify gives the call its id and tells the caller, once. The request is nil if it could not be read.
func (c *Call) identify(ctx context.Context, request proto.Message) {
	if c.id != "" {
		return
	}
	if write, ok := request.(interface{ GetRequestId() string }); ok {
		c.id, _ = IdempotencyKey(ctx, write.GetRequestId()) // The handler refuses a bad one.
	} else if request == nil {
		c.id, _ = IdempotencyKey(ctx, "")
	}
	if c.id == "" {
		c.id = strings.ToLower(rand.Text())
	}
	_ = grpc.SetHeader(ctx, metadata.Pairs("request-id", c.id)) // It fails only once the caller has left.
}

func bearerToken(ctx context.Context) string {
	for _, value := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(token)
		}
	}
	return ""
}

// IdempotencyKey returns the key that a call has, in its metadata or in the field whose value is given.
func IdempotencyKey(ctx context.Context, key string) (string, error) {
	const rule = "must be 1 to 255 printable ASCII characters, such as a UUID"
	valid := func(key string) bool { return key != "" && len(key) <= 255 && spec.IsPrintableASCII(key) }
	if key != "" && !valid(key) {
		return "", spec.Invalid("requestId", rule)
	}
	for _, header := range metadata.ValueFromIncomingContext(ctx, "idempotency-key") {
		switch header = Unquote(header); {
		case !valid(header):
			return "", spec.Invalid("Idempotency-Key", rule)
		case key != "" && key != header:
			return "", spec.Invalid("Idempotency-Key", "differs from another key in the same request; send one")
		}
		key = header
	}
	return key, nil
}

var quotedPairs = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// Unquote returns the text of a header value that may be a quoted string.
func Unquote(text string) string {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return quotedPairs.Replace(text[1 : len(text)-1])
	}
	return text
}

// AppRequest is the request of any call on one app.
type AppRequest interface {
	GetEnvironment() string
	GetAppServiceId() string
}

// AppName returns the app that a request is about.
func AppName(request AppRequest) names.App {
	return names.App{Environment: request.GetEnvironment(), ID: request.GetAppServiceId()}
}
