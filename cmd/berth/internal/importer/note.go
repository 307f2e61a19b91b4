package importer

import (
	"fmt"
	"slices"
	"strings"

	"berth.dev/berth/internal/yamltree"
)

// Fate is what became of a field or an object.
type Fate string

// The fates that get a note. What is simply carried gets none.
const (
	// Changed is carried in another form.
	Changed Fate = "changed"
	// Patched is in the app's podPatch.
	Patched Fate = "podPatch"
	// Stays is an object that remains outside Berth, as it is.
	Stays Fate = "stays"
	// Dropped is in no app.
	Dropped Fate = "dropped"
	// Broken is a mistake that stops the import.
	Broken Fate = "broken"
)

// Note tells the fate of a field or an object, and what to do about it.
type Note struct {
	Fate Fate
	File string
	Line int
	// Object is a kind and a name, such as "Service web".
	Object string
	// Field is a path within the object, or empty for all of it.
	Field   string
	Message string

	// order is the object's place among the sources.
	order int
}

// Subject names the object and the field, as far as the note has them.
func (n Note) Subject() string { return joinParts(n.Object, n.Field) }

// String returns the note as "file:line: fate: object: field: message".
func (n Note) String() string {
	return joinParts(fmt.Sprintf("%s:%d", n.File, n.Line), string(n.Fate), n.Subject(), n.Message)
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

type notes []Note

func (n *notes) add(fate Fate, at place, format string, args ...any) {
	*n = append(*n, Note{
		Fate: fate, File: at.file, Line: at.line(), Object: at.title(), Field: at.path,
		Message: fmt.Sprintf(format, args...), order: at.order,
	})
}

func (n notes) has(fate Fate) bool {
	return slices.ContainsFunc(n, func(note Note) bool { return note.Fate == fate })
}

// place is a field of an object. Its path is spelt as in the API's violations.
type place struct {
	*object
	path string
}

func (p place) field(name string) place {
	return place{p.object, yamltree.FieldPath(p.path, name)}
}

func (p place) index(i int) place { return place{p.object, yamltree.IndexPath(p.path, i)} }

func (p place) key(key string) place { return place{p.object, yamltree.KeyPath(p.path, key)} }

// line is that of the closest thing around a field that is missing.
func (p place) line() int {
	if line, ok := yamltree.Closest(p.lines, p.path); ok {
		return line
	}
	return p.node.Line
}

// objection is why an object cannot become part of an app.
type objection struct {
	place
	reason string
}

func (p place) objectf(format string, args ...any) *objection {
	return &objection{p, fmt.Sprintf(format, args...)}
}
