package manifest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"berth.dev/berth/cmd/berth/internal/importer"
	"berth.dev/berth/internal/yamltree"
)

// maxObjectBytes is more than etcd stores for one object.
const maxObjectBytes = 4 << 20

// ReadObjects is [Read] for Kubernetes manifests. It searches subfolders too, as
// a Service that was overlooked would change what its Deployment is taken to be.
func ReadObjects(paths []string, stdin io.Reader) ([]importer.Source, Faults) {
	r := reader[importer.Source]{unwrap: unwrapObjects, parse: parseObject}
	r.readPaths(paths, stdin, r.readTree)
	return r.found, r.faults
}

func (r *reader[T]) readTree(root string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch full := filepath.Join(root, path); {
		case err != nil:
			r.refuse(full, err)
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isManifest(entry):
			r.readFile(full)
		}
		return nil
	})
}

// parseObject lets a key repeat, as kubectl does. Its faults name no field, since the object may be a Secret.
func parseObject(file string, node *yamltree.Node) (importer.Source, Faults) {
	if node.Size() > maxObjectBytes {
		return importer.Source{}, Faults{{Position: Position{file, node.Line}, Message: "is too large; an object may take 4 MiB, with any aliases expanded"}}
	}
	if err := node.Check(false); err != nil {
		return importer.Source{}, Faults{{Position: Position{file, err.Line}, Message: err.Message}}
	}
	return importer.Source{File: file, Node: node}, nil
}

// unwrapObjects knows arrays, kubectl's List, and the API server's lists such as DeploymentList.
func unwrapObjects(node *yamltree.Node) (objects []*yamltree.Node) {
	list, items := node.Field("kind").Text(), node
	if strings.HasSuffix(list, "List") {
		items = node.Field("items")
	}
	if items == nil || items.Kind != yaml.SequenceNode && !items.IsNull() {
		return []*yamltree.Node{node}
	}
	kind, version := strings.TrimSuffix(list, "List"), node.Field("apiVersion")
	for _, item := range items.Children {
		// The API server leaves the items' kind and version to the list.
		if item.Kind == yaml.MappingNode && kind != "" && version != nil && item.Field("kind") == nil {
			item.Children = append(item.Children, version, &yamltree.Node{Kind: yaml.ScalarNode, Key: "kind", Line: item.Line, Tag: "!!str", Value: kind})
		}
		objects = append(objects, unwrapObjects(item)...)
	}
	return objects
}
