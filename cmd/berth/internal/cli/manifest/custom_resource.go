package manifest

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

const (
	apiVersion = "berth.dev/v1"
	// etagAnnotation is where the reconciler records the write that a custom resource holds.
	etagAnnotation = "berth.dev/etag"
)

var (
	appDescriptor = new(pb.AppService).ProtoReflect().Descriptor()
	// appMetadata are the fields of an app that a custom resource has under metadata.
	appMetadata = []string{"name", "labels", "annotations"}
	// clusterMetadata is the rest of Kubernetes' ObjectMeta, which an app does not store.
	clusterMetadata = []string{
		"namespace", "uid", "resourceVersion", "generation", "generateName", "selfLink", "creationTimestamp",
		"deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "finalizers", "managedFields",
	}
)

func isMetadata(path string) bool {
	field, _, _ := strings.Cut(path, "[")
	return slices.Contains(appMetadata, field)
}

func isHeader(path string) bool {
	return path == "kind" || path == "apiVersion" || strings.HasPrefix(path, "metadata")
}

// fromCustomResource rearranges the fields of a custom resource into the API's form.
// Only apps are custom resources in a cluster, but people write the other kinds alike.
func (p *parser) fromCustomResource(resource *yamltree.Node) (app []*yamltree.Node) {
	p.document.customResource = true
	for _, header := range [][2]string{{"kind", "AppService"}, {"apiVersion", apiVersion}} {
		if resource.Field(header[0]) == nil {
			p.failf(p.document.Position.Line, header[0], "is missing; add %q", header[0]+": "+header[1])
			return nil
		}
	}
	for _, m := range resource.Children {
		switch m.Key {
		case "apiVersion", "kind", "status":
		case "metadata":
			app = append(app, p.fromMetadata(m)...)
		case "spec":
			app = append(app, p.fromSpec(m)...)
		default:
			p.faults = append(p.faults, Fault{Position{p.document.Position.File, m.Line}, spec.Clip(m.Key), "is not a known field; " + suggestInResource(m.Key)})
		}
	}
	return app
}

// fromSpec lifts the fields of the kinds that have no spec in the API.
func (p *parser) fromSpec(m *yamltree.Node) []*yamltree.Node {
	switch {
	case p.document.Kind == AppService:
		return []*yamltree.Node{m}
	case m.Kind == yaml.MappingNode:
		return m.Children
	case !m.IsNull():
		p.failf(m.Line, "", "spec must be an object")
	}
	return nil
}

func (p *parser) fromMetadata(metadata *yamltree.Node) (app []*yamltree.Node) {
	if metadata.Kind != yaml.MappingNode {
		p.failf(metadata.Line, "metadata", "must be an object with a name")
		return nil
	}
	if namespace := metadata.Field("namespace"); namespace != nil {
		p.document.Namespace, p.document.lines["metadata.namespace"] = namespace.Text(), namespace.Line
	}
	if etag := metadata.Field("annotations").Field(etagAnnotation); etag != nil {
		p.document.Etag, p.document.lines["etag"] = etag.Text(), etag.Line
	}
	for _, m := range metadata.Children {
		if slices.Contains(appMetadata, m.Key) {
			app = append(app, m)
		} else if !slices.Contains(clusterMetadata, m.Key) {
			p.failf(m.Line, yamltree.FieldPath("metadata", m.Key), "is not a known field; %s", suggestAmong(appMetadata, m.Key))
		}
	}
	return app
}

func suggestInResource(key string) string {
	if slices.Contains(appMetadata, key) {
		return "a custom resource has it under metadata"
	}
	if suggestion := suggestAmong([]string{"spec"}, key); strings.HasSuffix(suggestion, "?") {
		return suggestion
	}
	return "use one of apiVersion, kind, metadata, spec"
}

func suggestAmong(appFields []string, key string) string {
	fields := make([]protoreflect.FieldDescriptor, len(appFields))
	for i, name := range appFields {
		fields[i] = spec.FieldNamed(appDescriptor, name)
	}
	return spec.SuggestAmong(fields, key)
}

// dropReservedKeys removes what Berth and kubectl wrote on a custom resource.
func dropReservedKeys(app *pb.AppService) {
	reserved := func(key, _ string) bool { return spec.IsReservedKey(key) }
	maps.DeleteFunc(app.GetLabels(), reserved)
	maps.DeleteFunc(app.GetAnnotations(), reserved)
}
