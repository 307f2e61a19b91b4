package manifest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var unknownAnchor = regexp.MustCompile(`unknown anchor '([^'…]*)`)

// Object is a Kubernetes object of any kind, with its aliases and merge keys expanded.
type Object struct {
	File string
	Node *yaml.Node
}

// ReadObjects is [Read] for Kubernetes manifests. It searches subfolders too, as
// a Service that was overlooked would change what its Deployment is taken to be.
func ReadObjects(paths []string, stdin io.Reader) ([]Object, Faults) {
	var r objectReader
	for _, path := range paths {
		if path == "-" {
			r.readStream("<stdin>", stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.readTree(path)
		} else {
			r.readFile(path)
		}
	}
	return r.objects, r.faults
}

type objectReader struct {
	reader
	objects []Object
}

func (r *objectReader) readTree(root string) {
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

func (r *objectReader) readFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		r.refuse(path, err)
		return
	}
	defer func() { _ = file.Close() }()
	r.readStream(path, file)
}

func (r *objectReader) readStream(name string, stream io.Reader) {
	content, err := io.ReadAll(io.LimitReader(stream, maxFileBytes+1))
	if err != nil {
		r.refuse(name, err)
		return
	}
	p := parser{file: name}
	for _, node := range p.parseObjects(content) {
		r.objects = append(r.objects, Object{name, node})
	}
	r.faults = append(r.faults, p.faults...)
}

func (p *parser) parseObjects(content []byte) (objects []*yaml.Node) {
	p.budget.fileBytes = len(content)
	text, flaw := decodeText(content)
	var roots []*yaml.Node
	if flaw == nil {
		roots, flaw = parseSyntax(text)
	}
	if flaw != nil {
		flaw = withoutAnchor(text, flaw)
		p.failf(flaw.line, "", "%s", flaw.message)
	}
	for _, root := range roots {
		objects = p.appendObjects(objects, root, 0)
	}
	return objects
}

// withoutAnchor rewords the one complaint that quotes a value, which may be a Secret's.
func withoutAnchor(text string, found *flaw) *flaw {
	anchor := unknownAnchor.FindStringSubmatch(found.message)
	if anchor == nil {
		return found
	}
	before, _, _ := strings.Cut(text, "*"+anchor[1])
	return &flaw{strings.Count(before, "\n") + 1, "has an alias with no anchor before it; if it is text that starts with *, put it in quotes"}
}
