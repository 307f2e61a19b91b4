package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
)

// RedactApp returns a copy of an app as a viewer sees it. Nil stays nil.
func RedactApp(app *pb.AppService) *pb.AppService {
	if app = proto.CloneOf(app); app != nil {
		redact(app)
		app.Redacted = true
	}
	return app
}

// RedactRevision returns a copy of a revision as a viewer sees it.
func RedactRevision(revision *pb.Revision) *pb.Revision {
	revision = proto.CloneOf(revision)
	redact(revision)
	revision.Redacted = true
	return revision
}

// redact removes variable values, file contents and the pod patch, which may
// hold either. It also blanks those values where a container or Kubernetes has
// repeated one in a message.
func redact(resource proto.Message) {
	// Shorter ones are ports and switches, and would blank half of a message.
	const shortestSecret = 8
	var secrets []string
	var messages []*string
	visit(resource, func(part proto.Message) {
		switch part := part.(type) {
		case *pb.AppServiceSpec:
			part.PodPatch = nil
		case *pb.EnvVar:
			secrets, part.Value = append(secrets, part.GetValue()), nil
		case *pb.File:
			secrets, part.Content = slices.AppendSeq(secrets, strings.SplitSeq(part.GetContent(), "\n")), nil
		case *pb.Rollback:
			// They are about a spec that is not at hand, whose values cannot be looked for.
			for _, problem := range part.GetProblems() {
				problem.Message = fmt.Sprintf("See revision %d.", part.GetUndoneGeneration())
			}
		case *pb.Problem:
			messages = append(messages, &part.Message)
		case *pb.Condition:
			messages = append(messages, &part.Message)
		}
	})
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
	// One that holds another goes first, or its rest would be left.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, message := range messages {
		for _, secret := range secrets {
			*message = strings.ReplaceAll(*message, secret, "[redacted]")
		}
	}
}

// visit calls do for a message and each one in it, before going into that one.
func visit(message proto.Message, do func(proto.Message)) {
	// Range fails only if its function does.
	_ = protorange.Range(message.ProtoReflect(), func(at protopath.Values) error {
		if part, ok := at.Index(-1).Value.Interface().(protoreflect.Message); ok {
			do(part.Interface())
		}
		return nil
	})
}
