package spec

import (
	"errors"
	"fmt"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
)

// Validate checks a request or a resource, and returns [Violations] with its
// faults. The rules about single fields are in the proto. The Go rules here are
// those that need a parser or must point at one entry among several.
//
// Paths start at the resource even inside a request, as a REST body does.
func Validate(message proto.Message) error {
	// What a viewer does not get would otherwise be reported field by field.
	if request, ok := message.(interface{ GetAppService() *pb.AppService }); ok && request.GetAppService().GetRedacted() {
		return Invalid("redacted", "says that a viewer read this app, so its variable values, file contents and commands are missing; get it again as a deployer")
	}
	var v Violations
	if err := protovalidate.Validate(message, optionsFor(message)...); err != nil {
		broken, ok := errors.AsType[*protovalidate.ValidationError](err)
		if !ok {
			return fmt.Errorf("evaluate the API's rules: %w", err)
		}
		for _, violation := range broken.Violations {
			v.addRule(message.ProtoReflect().Descriptor(), violation)
		}
	}
	var unplaced Violations
	if unplaced.walk(message.ProtoReflect(), anywhere, false); len(unplaced) > 0 {
		v.walk(message.ProtoReflect(), "", false)
	}
	return v.Err()
}

// optionsFor has the rules stop at the first fault in a message with very many
// values. They have no other limit, and each fault costs them kilobytes.
func optionsFor(message proto.Message) []protovalidate.ValidationOption {
	const many = 2000
	if proto.Size(message) > many {
		if data, err := proto.Marshal(message); err != nil || countProtoValues(data, message.ProtoReflect().Descriptor(), maxDepth) > many {
			return []protovalidate.ValidationOption{protovalidate.WithFailFast()}
		}
	}
	return nil
}

// addRule restates a protovalidate violation in JSON spelling.
func (v *Violations) addRule(message protoreflect.MessageDescriptor, violation *protovalidate.Violation) {
	var at Path
	for _, element := range violation.Proto.GetField().GetElements() {
		field := FieldNamed(message, element.GetFieldName())
		at, message = at.enter(field), field.Message()
		switch subscript := element.GetSubscript().(type) {
		case *validate.FieldPathElement_Index:
			at = at.Index(int(subscript.Index))
		case *validate.FieldPathElement_StringKey:
			at = at.Key(subscript.StringKey)
		}
	}
	if at == "" {
		at = Path(violation.FieldDescriptor.JSONName())
	}
	description := strings.TrimPrefix(violation.Proto.GetMessage(), "value ")
	if violation.Proto.GetRuleId() == "message.oneof" {
		description = respell(message, description)
	}
	if violation.Proto.GetForKey() {
		description = "key " + description
	}
	v.Addf(at, "%s", description)
}

// respell turns the field names of message in text into their JSON spelling.
func respell(message protoreflect.MessageDescriptor, text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		name := strings.TrimSuffix(word, ",")
		if field := FieldNamed(message, name); field != nil {
			words[i] = field.JSONName() + word[len(name):]
		}
	}
	return strings.Join(words, " ")
}

// enter extends the path by a field, unless that is a request's resource.
func (p Path) enter(field protoreflect.FieldDescriptor) Path {
	if p == "" && isResource(field) {
		return ""
	}
	return p.Field(field.JSONName())
}

func isResource(field protoreflect.FieldDescriptor) bool {
	return isObject(field) && strings.HasSuffix(string(field.ContainingMessage().Name()), "Request")
}

// walk applies the Go rules to message and everything in it. In a partial
// message it looks only for what could not survive a merge unnoticed.
func (v *Violations) walk(message protoreflect.Message, at Path, partial bool) {
	if v.Full() {
		return
	}
	if len(message.GetUnknown()) > 0 {
		v.Addf(at.Field("*"), "has fields that this server does not know; upgrade the server or leave them out")
	}
	if !partial {
		v.check(message.Interface(), at)
	}
	for field, value := range message.Range {
		at := at.enter(field)
		switch {
		case field.IsList():
			for i := range value.List().Len() {
				v.walkValue(field, value.List().Get(i), at.Index(i), partial)
			}
		case field.IsMap():
			for key, entry := range value.Map().Range {
				v.walkValue(field.MapValue(), entry, at.Key(key.String()), partial)
			}
		default:
			v.walkValue(field, value, at, partial || isResource(field) && isPartial(field))
		}
	}
}

func (v *Violations) walkValue(field protoreflect.FieldDescriptor, value protoreflect.Value, at Path, partial bool) {
	switch {
	case hasFields(field):
		v.walk(value.Message(), at, partial)
	case field.Kind() == protoreflect.StringKind && strings.ContainsRune(value.String(), 0):
		v.Addf(at, "must not contain a NUL character")
	}
}

func (v *Violations) check(message proto.Message, at Path) {
	switch m := message.(type) {
	case *pb.AppService:
		v.checkMetadata(m, at)
		v.checkChildAnnotations(m, at)
	case *pb.AppServiceSpec:
		v.checkContainer(m, at)
		v.checkPod(m, at)
		v.checkNetwork(m, at)
		v.checkData(m, at)
		v.checkCanaryFits(m, at)
	case *pb.Container:
		v.checkContainer(m, at)
	case *pb.Resources:
		v.checkResources(m, at)
	case *pb.ResourceFieldSelector:
		v.checkDivisor(m, at)
	case *pb.SecurityContext:
		v.checkPrivileges(m, at)
		v.checkUser(m.GetRunAsNonRoot(), m.RunAsUser, at)
	case *pb.PodSecurityContext:
		v.checkUser(m.GetRunAsNonRoot(), m.RunAsUser, at)
		v.checkSysctls(m.GetSysctls(), at.Field("sysctls"))
	case *pb.SecurityProfile:
		v.checkProfile(m, at)
	case *pb.Toleration:
		v.checkToleration(m, at)
	case *pb.EmptyDirVolume:
		if m.SizeLimit != nil {
			v.quantity(m.GetSizeLimit(), at.Field("sizeLimit"))
		}
	case *pb.Job:
		v.checkJob(m, at)
	case *pb.PreDeploy:
		v.checkCommand(m, at)
	case *pb.Task:
		v.checkTask(m, at)
	case *pb.Autoscaling:
		v.checkAutoscaling(m, at)
	case *pb.Rollout:
		v.checkRollout(m, at)
	case *pb.Canary:
		v.checkCanary(m, at)
	case *pb.Policy:
		v.checkPolicy(m, at)
	case *pb.Grant:
		v.checkGrant(m, at)
	case *pb.Webhook:
		v.checkWebhookURL(m.GetUrl(), at.Field("url"))
	case *pb.DeleteAppServiceRequest:
		if m.GetOrphan() && m.GetDeleteStorage() {
			v.Addf("deleteStorage", "cannot go with orphan, which leaves the app running on its storage")
		}
	}
}

// mostCompared bounds the checks that compare each item of a list with many others.
// The proto's own rules refuse the lists that are longer.
const mostCompared = 64

// firstUse remembers where each value first stood, to point out repeats.
type firstUse map[string]Path

// unique records a value, and blames a path that repeats one.
func (v *Violations) unique(seen firstUse, value string, at Path) bool {
	earlier, repeated := seen[value]
	if repeated {
		v.Addf(at, "%q is already taken by %s; change or remove one", Clip(value), earlier)
	} else {
		seen[value] = at
	}
	return !repeated
}
