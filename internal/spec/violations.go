// Package spec holds the pure rules about an intent: how it is parsed,
// validated, patched and compared. Nothing here does I/O.
package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Violation is a fault in one field.
type Violation struct {
	// Field is the field's path in JSON spelling, such as spec.ports[1].name.
	Field string
	// Description says what is wrong and how to fix it.
	Description string
}

// Violations is the error for bad input. It lists the faults that were found, up to 100.
type Violations []Violation

// Invalid returns the error for a single faulty field.
func Invalid(field, format string, args ...any) error {
	return Violations{{Field: field, Description: fmt.Sprintf(format, args...)}}
}

func (v Violations) Error() string {
	const shown = 5
	var parts []string
	for _, violation := range v[:min(len(v), shown)] {
		parts = append(parts, violation.Field+": "+violation.Description)
	}
	if v.Full() {
		parts = append(parts, "and many more")
	} else if len(v) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(v)-shown))
	}
	return strings.Join(parts, "; ")
}

// Full reports whether there is no room for more, so that a check may as well stop.
// The limit also keeps an error within what gRPC clients accept in trailers.
func (v Violations) Full() bool { return len(v) >= 100 }

// Addf adds a violation, if there is room.
func (v *Violations) Addf(field Path, format string, args ...any) {
	if !v.Full() {
		*v = append(*v, Violation{Field: string(field), Description: fmt.Sprintf(format, args...)})
	}
}

// Err returns nil if there are no violations. It sorts them, since many come
// from maps and the same request should get the same answer.
func (v Violations) Err() error {
	if len(v) == 0 {
		return nil
	}
	slices.SortStableFunc(v, func(a, b Violation) int { return strings.Compare(a.Field, b.Field) })
	return v
}

// Path locates a field for a Violation.
type Path string

// anywhere is a path that never grows, for a check that only has to tell whether
// there are faults. Spelling out paths is most of the cost of finding none.
const anywhere Path = "\x00"

// Field returns the path of a field.
func (p Path) Field(name string) Path {
	switch p {
	case anywhere:
		return p
	case "":
		return Path(Clip(name))
	}
	return p + "." + Path(Clip(name))
}

// Index returns the path of a list's item.
func (p Path) Index(i int) Path {
	if p == anywhere {
		return p
	}
	return Path(fmt.Sprintf("%s[%d]", p, i))
}

// Key returns the path of a map's entry.
func (p Path) Key(key string) Path {
	if p == anywhere {
		return p
	}
	return Path(fmt.Sprintf("%s[%q]", p, Clip(key)))
}

// Clip bounds a piece of the caller's text that an error repeats.
func Clip(text string) string {
	const most = 100
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
