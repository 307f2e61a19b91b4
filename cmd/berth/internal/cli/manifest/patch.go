package manifest

import (
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

// ReadPatches returns the merge patches at some paths. A patch is written as an app is, with only
// the fields to change. It can also stand under its app's id. One with no name is for every app.
func ReadPatches(paths []string, stdin io.Reader) ([]Document, Faults) {
	r := reader[Document]{unwrap: unwrapPatches, parse: func(file string, node *yamltree.Node) (Document, Faults) {
		return parseWith(file, node, (*parser).parsePatch)
	}}
	r.readPaths(paths, stdin, r.readFolder)
	return r.found, r.faults
}

// unwrapPatches turns an object of patches by id into patches with names.
func unwrapPatches(root *yamltree.Node) (patches []*yamltree.Node) {
	isByID := root.Kind == yaml.MappingNode && !slices.ContainsFunc(root.Children, func(m *yamltree.Node) bool {
		return m.Kind != yaml.MappingNode || m.Earlier != nil || slices.Contains([]string{"spec", "labels", "annotations", "metadata"}, m.Key)
	})
	if !isByID {
		return unwrapList(root)
	}
	for _, m := range root.Children {
		named := *m
		named.Children = append([]*yamltree.Node{{Kind: yaml.ScalarNode, Key: "name", Line: m.Line, Tag: "!!str", Value: m.Key}}, m.Children...)
		patches = append(patches, &named)
	}
	return patches
}

func (p *parser) parsePatch(node *yamltree.Node) {
	fields := p.resourceFields(node)
	if len(p.faults) == 0 && p.document.Kind != AppService {
		p.failf(node.Line, "kind", "must be AppService; only apps can be patched")
	}
	data, err := protojson.Marshal(p.message(fields, p.document.Resource.ProtoReflect().Descriptor(), ""))
	if len(p.faults) > 0 {
		return
	}
	if err == nil {
		p.document.paths, err = spec.ParseMergePatch(data, p.document.Resource)
	}
	p.document.Name, p.faults = p.document.Resource.GetName(), p.document.Faults(err)
}

// Patched returns an app's document with some patches on top, in order. Only the result must be valid.
func (d Document) Patched(patches []Document) (Document, Faults) {
	var err error
	for _, patch := range patches {
		var next *pb.AppService
		if next, err = spec.Update(d.App(), patch.App(), patch.paths); next == nil {
			return d, patch.Faults(err)
		}
		d.Resource, d.patches = next, append(slices.Clip(d.patches), patch)
	}
	return d, d.Faults(err)
}
