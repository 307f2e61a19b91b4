package manifest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Object is a Kubernetes object of any kind, with its aliases and merge keys expanded.
type Object struct {
	File string
	Node *yaml.Node
}

// ReadObjects is [Read] for Kubernetes manifests. It searches subfolders too, as
// a Service that was overlooked would change what its Deployment is taken to be.
func ReadObjects(paths []string, stdin io.Reader) ([]Object, Faults) {
	r := reader[Object]{parse: (*parser).parseObjects}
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

func (p *parser) parseObjects(content []byte) (objects []Object) {
	p.budget.fileBytes = len(content)
	text, flaw := decodeText(content)
	var roots []*yaml.Node
	if flaw == nil {
		roots, flaw = parseSyntax(text)
	}
	if flaw != nil {
		p.failf(flaw.line, "", "%s", flaw.message)
	}
	var nodes []*yaml.Node
	for _, root := range roots {
		nodes = p.appendObjects(nodes, root, 0)
	}
	for _, node := range nodes {
		objects = append(objects, Object{p.file, node})
	}
	return objects
}
