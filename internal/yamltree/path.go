package yamltree

import (
	"fmt"
	"strings"

	"berth.dev/berth/internal/spec"
)

// FieldPath is the path of an object's field. Paths are spelt as in a [spec.Violation].
func FieldPath(parent, name string) string {
	return strings.TrimPrefix(parent+"."+spec.Clip(name), ".")
}

// IndexPath is the path of a list's item.
func IndexPath(parent string, i int) string { return fmt.Sprintf("%s[%d]", parent, i) }

// KeyPath is the path of a map's entry.
func KeyPath(parent, key string) string { return fmt.Sprintf("%s[%q]", parent, spec.Clip(key)) }

// Closest returns the entry for a path, or else for the nearest path that contains it.
func Closest[V any](entries map[string]V, path string) (value V, ok bool) {
	for ; path != "" && !ok; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		value, ok = entries[path]
	}
	return value, ok
}
