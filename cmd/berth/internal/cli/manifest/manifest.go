// Package manifest reads apps, environments and clusters from YAML and JSON
// files, as people save them, and traces each fault back to its line.
package manifest

import (
	"errors"
	"slices"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

// Document is one resource in a file.
type Document struct {
	Kind Kind
	// Name is the id or full resource name, as it was written.
	Name string
	// Resource holds the fields that can be written.
	Resource Resource
	// Etag is the one that the resource had when the file was saved, if the file says.
	Etag string
	// Namespace is the one that a custom resource names, if any.
	Namespace string
	// Position is where the document starts.
	Position Position

	// lines has the line of each field, by its path in a [spec.Violation].
	lines map[string]int
	// customResource is set when the name, labels and annotations are under metadata.
	customResource bool
	// paths is the mask of a patch, and patches are those that have been put on top of an app.
	paths   []string
	patches []Document
}

// App returns the resource if it is an app, and otherwise nil.
func (d Document) App() *pb.AppService {
	app, _ := d.Resource.(*pb.AppService)
	return app
}

// Mentions reports whether the document has a field, even with a value that is the default.
func (d Document) Mentions(field string) bool {
	_, ok := d.lines[field]
	return ok
}

// CheckNamespace refuses a custom resource that names another namespace than its environment's.
func (d Document) CheckNamespace(environment *pb.Environment) error {
	if d.Namespace == "" || d.Namespace == environment.GetNamespace() {
		return nil
	}
	return spec.Invalid("metadata.namespace", "is %q, but environment %q has the namespace %q; choose the right environment with -e, or remove this line",
		spec.Clip(d.Namespace), names.ID(environment.GetName()), environment.GetNamespace())
}

// Fault places a complaint about a field, which has the API's spelling. A field
// that is missing takes the line of the closest thing around it.
func (d Document) Fault(field, message string) Fault {
	for _, patch := range slices.Backward(d.patches) {
		if slices.ContainsFunc(patch.paths, func(path string) bool {
			return strings.HasPrefix(field+".", path+".") || strings.HasPrefix(field, path+"[")
		}) {
			return patch.Fault(field, message)
		}
	}
	fault := Fault{Position: d.Position, Field: field, Message: message}
	if line, ok := yamltree.Closest(d.lines, field); ok {
		fault.Line = line
	}
	switch {
	case !d.customResource || field == "":
	case field == "etag":
		fault.Field = yamltree.KeyPath("metadata.annotations", etagAnnotation)
	case isMetadata(field):
		fault.Field = "metadata." + field
	case d.Kind != AppService && !isHeader(field):
		fault.Field = "spec." + field
	}
	return fault
}

// Faults places the violations in an error from package spec.
func (d Document) Faults(err error) Faults {
	violations, ok := errors.AsType[spec.Violations](err)
	if !ok && err != nil {
		return Faults{d.Fault("", err.Error())}
	}
	faults := make(Faults, len(violations))
	for i, violation := range violations {
		faults[i] = d.Fault(violation.Field, violation.Description)
	}
	return faults
}
