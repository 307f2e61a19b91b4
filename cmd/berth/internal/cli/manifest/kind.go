package manifest

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// Resource is a cluster, an environment or an app.
type Resource interface {
	proto.Message
	GetName() string
	GetEtag() string
}

// Kind is the type of a document. Each needs those before it to exist.
type Kind int

// The kinds.
const (
	Cluster Kind = iota
	Environment
	AppService
)

// prototypes has an empty resource for each kind, whose message has the kind's name.
var prototypes = []Resource{new(pb.Cluster), new(pb.Environment), new(pb.AppService)}

func (k Kind) String() string { return string(prototypes[k].ProtoReflect().Descriptor().Name()) }

func (k Kind) empty() Resource { return proto.CloneOf(prototypes[k]) }

// kindOf goes by a document's kind, or else by its name. It reports whether it could tell.
func (p *parser) kindOf(members []member) (Kind, bool) {
	if stated, ok := find(members, "kind"); ok {
		for kind := range AppService + 1 {
			if stated.value.Value == kind.String() {
				return kind, true
			}
		}
		var advice string
		if stated.value.Value == "Deployment" {
			advice = "; berth import -f FILE turns Kubernetes manifests into apps"
		}
		p.failf(stated.line, "kind", "must be AppService, Environment or Cluster, not %q%s", spec.Clip(stated.value.Value), advice)
		return AppService, false
	}
	if name, ok := find(members, "name"); ok && strings.Count(name.value.Value, "/") == 1 {
		switch collection, _, _ := strings.Cut(name.value.Value, "/"); collection {
		case "clusters":
			return Cluster, true
		case "environments":
			return Environment, true
		}
	}
	if cluster, ok := find(members, "cluster"); ok && !has(members, "spec") {
		p.failf(cluster.line, "cluster", `is a field of an environment; add "kind: Environment"`)
		return AppService, false
	}
	return AppService, true
}

func find(members []member, key string) (member, bool) {
	i := slices.IndexFunc(members, func(m member) bool { return m.key == key })
	if i < 0 {
		return member{}, false
	}
	return members[i], true
}

func has(members []member, key string) bool {
	_, ok := find(members, key)
	return ok
}

// Intent returns what a file says of a resource: the given name, and the fields that can be written.
func Intent(resource Resource, name string) Resource {
	intent := spec.Replace(resource.ProtoReflect().New().Interface().(Resource), resource)
	SetField(intent, "name", name)
	return intent
}

// SetField sets a text field that every kind has.
func SetField(resource Resource, name protoreflect.Name, text string) {
	message := resource.ProtoReflect()
	message.Set(message.Descriptor().Fields().ByName(name), protoreflect.ValueOfString(text))
}
