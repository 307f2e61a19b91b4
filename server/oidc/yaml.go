package oidc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseDocument(data []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("issuers: is required; list at least one issuer")
	case err != nil:
		return nil, err
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New(`the file must be one YAML document; remove the "---" and list all issuers together`)
	}
	return document.Content[0], nil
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
func (r *reader) is(node *yaml.Node, at string, kind yaml.Kind, description string) bool {
	switch {
	case node == nil:
	case node.Tag == "!!null" || node.Value == "" && len(node.Content) == 0:
		r.faultf(at, "is empty; it must be %s", description)
	case node.Kind != kind:
		r.faultf(at, "must be %s", description)
	default:
		return true
	}
	return false
}

func (r *reader) text(node *yaml.Node, at string) string {
	if !r.is(node, at, yaml.ScalarNode, "a single value") {
		return ""
	}
	return node.Value
}

func (r *reader) texts(node *yaml.Node, at string) (texts []string) {
	for at, item := range r.list(node, at) {
		texts = append(texts, r.text(item, at))
	}
	return texts
}

// list yields the items of a list with their paths.
func (r *reader) list(node *yaml.Node, at string) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		if !r.is(node, at, yaml.SequenceNode, "a list") {
			return
		}
		for i, item := range node.Content {
			if !yield(fmt.Sprintf("%s[%d]", at, i), resolve(item)) {
				return
			}
		}
	}
}

func (r *reader) entries(node *yaml.Node, at string) map[string]*yaml.Node {
	if !r.is(node, at, yaml.MappingNode, "an object") {
		return nil
	}
	entries := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0]).Value
		if entries[key] != nil {
			r.faultf(at+"."+key, "is given twice; keep one")
		}
		entries[key] = resolve(pair[1])
	}
	return entries
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// object is a YAML object with a fixed set of fields.
type object struct {
	reader *reader
	at     string
	fields map[string]*yaml.Node
}

func (r *reader) object(node *yaml.Node, at string, known ...string) object {
	fields := r.entries(node, at)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			r.faultf(at+"."+name, "is not a known field; use one of %s", strings.Join(known, ", "))
		}
	}
	return object{reader: r, at: at, fields: fields}
}

func (o object) optional(name string) (node *yaml.Node, at string) {
	return o.fields[name], o.at + "." + name
}

func (o object) required(name, fix string) (node *yaml.Node, at string) {
	if node, at = o.optional(name); node == nil && o.fields != nil {
		o.reader.faultf(at, "is required; %s", fix)
	}
	return node, at
}
