package manifest

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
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
func (p *parser) kindOf(document *yamltree.Node) (Kind, bool) {
	if stated := document.Field("kind"); stated != nil {
		for kind := range AppService + 1 {
			if stated.Value == kind.String() {
				return kind, true
			}
		}
		var advice string
		if stated.Value == "Deployment" {
			advice = "; berth import -f FILE turns Kubernetes manifests into apps"
		}
		p.failf(stated.Line, "kind", "must be AppService, Environment or Cluster, not %q%s", spec.Clip(stated.Value), advice)
		return AppService, false
	}
	if name := document.Field("name"); name != nil && strings.Count(name.Value, "/") == 1 {
		switch collection, _, _ := strings.Cut(name.Value, "/"); collection {
		case "clusters":
			return Cluster, true
		case "environments":
			return Environment, true
		}
	}
	if cluster := document.Field("cluster"); cluster != nil && document.Field("spec") == nil {
		p.failf(cluster.Line, "cluster", `is a field of an environment; add "kind: Environment"`)
		return AppService, false
	}
	return AppService, true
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
