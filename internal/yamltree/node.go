package yamltree

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/spec"
)

// unusable is the kind of a field that has no meaning, such as one whose key is not text. Its Value says why.
const unusable yaml.Kind = 0

// Node is a mapping, a sequence or a scalar.
type Node struct {
	Kind yaml.Kind
	// Key is set if the node is a field of a mapping. Line is then the key's.
	Key  string
	Line int
	// Tag and Value are a scalar's. The value is the text as it was typed.
	Tag, Value string
	// Children are a mapping's fields or a sequence's items.
	Children []*Node
	// Earlier is the field that this one overrides, if its key is given more than once.
	Earlier *Node
}

// Field returns the field of a mapping with the given key, or nil.
func (n *Node) Field(key string) *Node {
	if n != nil && n.Kind == yaml.MappingNode {
		if i := slices.IndexFunc(n.Children, func(field *Node) bool { return field.Key == key }); i >= 0 {
			return n.Children[i]
		}
	}
	return nil
}

// Get returns the node at a path of keys with dots between them, or nil.
func (n *Node) Get(path string) *Node {
	for key := range strings.SplitSeq(path, ".") {
		n = n.Field(key)
	}
	return n
}

// Text returns a scalar's text. It is empty for null and for a missing node.
func (n *Node) Text() string {
	if n == nil || n.IsNull() {
		return ""
	}
	return n.Value
}

// IsNull reports whether the node is null, or a key with nothing after it.
func (n *Node) IsNull() bool { return n.Tag == "!!null" }

// Decode returns the value of a scalar as YAML understands it, and reports whether it has that type.
func Decode[T bool | float64](n *Node) (value T, ok bool) {
	err := (&yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}).Decode(&value)
	return value, err == nil
}

// CheckTag refuses a scalar with a tag that some other tool is meant to expand, such as !Ref.
func (n *Node) CheckTag() error {
	if strings.HasPrefix(n.Tag, "!!") && n.Tag != "!!binary" {
		return nil
	}
	return fmt.Errorf("has the YAML tag %s, which Berth does not expand; if it is text, put it in quotes", spec.Clip(n.Tag))
}

// Size is about how many bytes the node would take as JSON.
func (n *Node) Size() int {
	size := len(n.Key) + len(n.Value) + 8
	for _, child := range n.Children {
		size += child.Size()
	}
	return size
}

// Check returns the first field in the tree that has no meaning, or nil. With
// uniqueKeys, a key that is given twice is such a field.
func (n *Node) Check(uniqueKeys bool) *Error {
	for i, child := range n.Children {
		if child.Kind == unusable {
			return &Error{Line: child.Line, Message: child.Value}
		}
		if uniqueKeys && child.Earlier != nil {
			return &Error{Line: child.Line, Message: fmt.Sprintf("the key %q is already on line %d; keep one", spec.Clip(child.Key), child.Earlier.Line)}
		}
		if err := child.Check(uniqueKeys); err != nil {
			step := "." + spec.Clip(child.Key)
			if n.Kind == yaml.SequenceNode {
				step = IndexPath("", i)
			}
			err.path = step + err.path
			return err
		}
	}
	return nil
}

// keepLast leaves one field for each key: the last, as kubectl does.
func keepLast(fields []*Node) []*Node {
	last := make(map[string]*Node, len(fields))
	for _, field := range fields {
		field.Earlier, last[field.Key] = last[field.Key], field
	}
	return slices.DeleteFunc(fields, func(field *Node) bool { return last[field.Key] != field })
}
