package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var extensions = []string{".yaml", ".yml", ".json"}

// Read returns the resources at the given paths. A path is a file, a folder, whose
// own YAML and JSON files are read in the order of their names, or "-" for
// stdin. It returns the sound documents, and the mistakes of every file.
func Read(paths []string, stdin io.Reader) ([]Document, Faults) {
	r := reader[Document]{parse: (*parser).parse}
	r.readPaths(paths, stdin, r.readFolder)
	if len(r.found) == 0 && len(r.faults) == 0 {
		r.refuse(strings.Join(paths, ", "), errors.New("holds no apps, environments or clusters"))
	}
	return r.found, r.faults
}

// reader gathers what parse finds in each file.
type reader[T any] struct {
	parse  func(p *parser, content []byte) []T
	found  []T
	faults Faults
}

func (r *reader[T]) readPaths(paths []string, stdin io.Reader, readFolder func(path string)) {
	for _, path := range paths {
		if path == "-" {
			r.readStream("<stdin>", stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			readFolder(path)
		} else {
			r.readFile(path)
		}
	}
}

func (r *reader[T]) readFolder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		r.refuse(path, err)
		return
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !isManifest(entry) })
	if len(entries) == 0 {
		r.refuse(path, errors.New("has no .yaml, .yml or .json files; subfolders are not searched"))
	}
	for _, entry := range entries {
		r.readFile(filepath.Join(path, entry.Name()))
	}
}

// isManifest leaves out hidden files, which editors and macOS drop beside the real ones.
func isManifest(entry fs.DirEntry) bool {
	name := strings.ToLower(entry.Name())
	return !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains(extensions, filepath.Ext(name))
}

func (r *reader[T]) readFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		r.refuse(path, err)
		return
	}
	defer func() { _ = file.Close() }()
	r.readStream(path, file)
}

func (r *reader[T]) readStream(name string, stream io.Reader) {
	content, err := io.ReadAll(io.LimitReader(stream, maxFileBytes+1))
	if err != nil {
		r.refuse(name, err)
		return
	}
	p := parser{file: name}
	r.found = append(r.found, r.parse(&p, content)...)
	r.faults = append(r.faults, p.faults...)
}

func (r *reader[T]) refuse(path string, err error) {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	r.faults = append(r.faults, Fault{Position: Position{File: path}, Message: err.Error()})
}
