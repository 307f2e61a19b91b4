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
	var r reader
	for _, path := range paths {
		if path == "-" {
			r.readStream("<stdin>", stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.readFolder(path)
		} else {
			r.readFile(path)
		}
	}
	if len(r.documents) == 0 && len(r.faults) == 0 {
		r.refuse(strings.Join(paths, ", "), errors.New("holds no apps, environments or clusters"))
	}
	return r.documents, r.faults
}

type reader struct {
	documents []Document
	faults    Faults
}

func (r *reader) readFolder(path string) {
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

func (r *reader) readFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		r.refuse(path, err)
		return
	}
	defer func() { _ = file.Close() }()
	r.readStream(path, file)
}

func (r *reader) readStream(name string, stream io.Reader) {
	content, err := io.ReadAll(io.LimitReader(stream, maxFileBytes+1))
	if err != nil {
		r.refuse(name, err)
		return
	}
	p := parser{file: name}
	r.documents = append(r.documents, p.parse(content)...)
	r.faults = append(r.faults, p.faults...)
}

func (r *reader) refuse(path string, err error) {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	r.faults = append(r.faults, Fault{Position: Position{File: path}, Message: err.Error()})
}
