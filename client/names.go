package client

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
)

// idFields gives, for each collection in a resource name, the fields in which requests take an id from it.
var idFields = map[string][]protoreflect.Name{
	"appServices":  {"app_service_id", "app_service"},
	"clusters":     {"cluster_id", "cluster"},
	"deliveries":   {"event_id"},
	"environments": {"environment", "environment_id"},
	"releases":     {"release_id"},
	"revisions":    {"revision"},
	"secrets":      {"secret_id"},
	"tasks":        {"task_id", "task"},
	"tokens":       {"token_id"},
	"webhooks":     {"webhook_id"},
}

// acceptNames lets a call have a resource name wherever it takes an id.
func acceptNames(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	split, err := splitNames(request.(proto.Message))
	if err != nil {
		return err
	}
	return invoke(ctx, method, split, reply, conn, options...)
}

// SendMsg is acceptNames for a stream.
func (s typedStream) SendMsg(message any) error {
	split, err := splitNames(message.(proto.Message))
	if err != nil {
		return err
	}
	return s.ClientStream.SendMsg(split)
}

// splitNames returns a request in which each resource name is spread over the
// fields for its ids. The caller's request stays as it is.
func splitNames(request proto.Message) (proto.Message, error) {
	var parts []part
	for holder, value := range request.ProtoReflect().Range {
		name, _ := value.Interface().(string)
		parts = append(parts, partsOf(name, holder)...)
	}
	if len(parts) == 0 {
		return request, nil
	}
	split := proto.Clone(request).ProtoReflect()
	for _, p := range parts {
		split.Clear(p.holder)
	}
	for _, p := range parts {
		if given := split.Get(p.field); split.Has(p.field) && !given.Equal(p.id) {
			return nil, disagreement(p, given)
		}
		split.Set(p.field, p.id)
	}
	return split.Interface(), nil
}

// part is one id of a resource name.
type part struct {
	// holder has the name, and field takes the id.
	holder, field protoreflect.FieldDescriptor
	id            protoreflect.Value
}

// partsOf returns nothing unless the request has a field for every id of the name, and holder is one
// of them. The name of a task must never delete its app, and a message that looks like a name is no name.
func partsOf(name string, holder protoreflect.FieldDescriptor) (parts []part) {
	if !strings.Contains(name, "/") {
		return nil
	}
	for pair := range slices.Chunk(strings.Split(name, "/"), 2) {
		p, ok := partOf(pair, holder)
		if !ok || slices.ContainsFunc(parts, func(earlier part) bool { return earlier.field == p.field }) {
			return nil
		}
		parts = append(parts, p)
	}
	if !slices.ContainsFunc(parts, func(p part) bool { return p.field == holder }) {
		return nil
	}
	return parts
}

func partOf(pair []string, holder protoreflect.FieldDescriptor) (_ part, ok bool) {
	if len(pair) != 2 || pair[1] == "" {
		return part{}, false
	}
	collection, id := pair[0], pair[1]
	candidates := idFields[collection]
	if slices.Contains(candidates, holder.Name()) {
		candidates = []protoreflect.Name{holder.Name()}
	}
	for _, candidate := range candidates {
		switch field := holder.ContainingMessage().Fields().ByName(candidate); {
		case field == nil || field.IsList():
		case field.Kind() == protoreflect.StringKind:
			return part{holder, field, protoreflect.ValueOfString(id)}, true
		case field.Kind() == protoreflect.Int32Kind:
			number, err := strconv.ParseInt(id, 10, 32)
			return part{holder, field, protoreflect.ValueOfInt32(int32(number))}, err == nil && number > 0
		}
	}
	return part{}, false
}

// disagreement has the form of the server's own refusals, so that callers handle it as they do those.
func disagreement(p part, given protoreflect.Value) error {
	field := p.field.JSONName()
	description := fmt.Sprintf("is %q, but the name in %s says %q; make them agree", given, p.holder.JSONName(), p.id)
	refusal, err := status.New(codes.InvalidArgument, field+": "+description).WithDetails(
		&errdetails.ErrorInfo{Domain: "berth.dev", Reason: pb.Failure_INVALID_FIELD.String()},
		&errdetails.BadRequest{FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: field, Description: description}}},
	)
	if err != nil {
		return err
	}
	return typed(refusal.Err())
}
