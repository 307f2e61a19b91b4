package importer

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// tree is a JSON object. Manifests and apps are held as trees so that a field
// which this package has never heard of is still there to be patched or reported.
type tree map[string]any

// get returns the value at a path of keys with dots between them, or nil.
func (t tree) get(path string) any {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		return t.child(key).get(rest)
	}
	return t[key]
}

func (t tree) child(path string) tree {
	child, _ := t.get(path).(tree)
	return child
}

func (t tree) text(path string) string {
	text, _ := t.get(path).(string)
	return text
}

func (t tree) list(path string) (items []tree) {
	values, _ := t.get(path).([]any)
	for _, value := range values {
		item, _ := value.(tree)
		items = append(items, item)
	}
	return items
}

// set makes the trees on the way to a path. It leaves out what is nil or empty text.
func (t tree) set(path string, value any) {
	switch key, rest, nested := strings.Cut(path, "."); {
	case value == nil || value == "":
	case nested:
		t.make(key).set(rest, value)
	default:
		t[key] = value
	}
}

// make returns the tree at a path, which it adds if need be.
func (t tree) make(path string) tree {
	if t.child(path) == nil {
		t.set(path, tree{})
	}
	return t.child(path)
}

// add appends to the list at a path, and returns the item's index.
func (t tree) add(path string, item tree) int {
	items, _ := t.get(path).([]any)
	t.set(path, append(items, item))
	return len(items)
}

// keys returns all but the given ones, in order.
func (t tree) keys(except ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(key string) bool { return slices.Contains(except, key) })
}

func (t tree) json() []byte {
	data, _ := json.Marshal(t) // It holds only what came from JSON's types.
	return data
}

// as returns a tree as the Kubernetes type that it was decoded against.
func as[T any](t tree) (typed T) {
	_ = json.Unmarshal(t.json(), &typed) // The decoder has checked every value.
	return typed
}
