package oidc

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/yamltree"
)

func parseDocument(data []byte) (document *yamltree.Node, _ error) {
	for root, err := range yamltree.Read(bytes.NewReader(data)) {
		if err == nil {
			err = root.Check(true)
		}
		if err != nil {
			return nil, err
		}
		if document != nil {
			return nil, errors.New(`the file must be one YAML document; remove the "---" and list all issuers together`)
		}
		document = root
	}
	if document == nil {
		return nil, errors.New("issuers: is required; list at least one issuer")
	}
	return document, nil
}

// reader takes values from a YAML tree. Unlike decoding into a struct, it knows
// the path of each fault. A nil node is an absent field, and reads as nothing.
type reader struct {
	faults []error
}

func (r *reader) faultf(at, format string, args ...any) {
	if at == "" {
		at = "the file"
	}
	r.faults = append(r.faults, fmt.Errorf("%s: %s", strings.TrimPrefix(at, "."), fmt.Sprintf(format, args...)))
}

// is reports whether a node is there, of a kind and not empty. An empty value is
// never taken as an absent one: it may be a condition that a template left out.
func (r *reader) is(node *yamltree.Node, at string, kind yaml.Kind, description string) bool {
	switch {
	case node == nil:
	case node.Text() == "" && len(node.Children) == 0:
		r.faultf(at, "is empty; it must be %s", description)
	case node.Kind != kind:
		r.faultf(at, "must be %s", description)
	default:
		return true
	}
	return false
}

func (r *reader) text(node *yamltree.Node, at string) string {
	if !r.is(node, at, yaml.ScalarNode, "a single value") {
		return ""
	}
	return node.Value
}

func (r *reader) texts(node *yamltree.Node, at string) (texts []string) {
	for at, item := range r.list(node, at) {
		texts = append(texts, r.text(item, at))
	}
	return texts
}

// list yields the items of a list with their paths.
func (r *reader) list(node *yamltree.Node, at string) iter.Seq2[string, *yamltree.Node] {
	return func(yield func(string, *yamltree.Node) bool) {
		if !r.is(node, at, yaml.SequenceNode, "a list") {
			return
		}
		for i, item := range node.Children {
			if !yield(fmt.Sprintf("%s[%d]", at, i), item) {
				return
			}
		}
	}
}

func (r *reader) fields(node *yamltree.Node, at string) []*yamltree.Node {
	if !r.is(node, at, yaml.MappingNode, "an object") {
		return nil
	}
	return node.Children
}

// object is a YAML object with a fixed set of fields.
type object struct {
	reader *reader
	at     string
	node   *yamltree.Node
}

func (r *reader) object(node *yamltree.Node, at string, known ...string) object {
	for _, field := range r.fields(node, at) {
		if !slices.Contains(known, field.Key) {
			r.faultf(at+"."+field.Key, "is not a known field; use one of %s", strings.Join(known, ", "))
		}
	}
	return object{reader: r, at: at, node: node}
}

func (o object) optional(name string) (node *yamltree.Node, at string) {
	return o.node.Field(name), o.at + "." + name
}

func (o object) required(name, fix string) (node *yamltree.Node, at string) {
	if node, at = o.optional(name); node == nil && o.node.Kind == yaml.MappingNode && len(o.node.Children) > 0 {
		o.reader.faultf(at, "is required; %s", fix)
	}
	return node, at
}
