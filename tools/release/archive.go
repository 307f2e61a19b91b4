package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// stamp dates every file, so that the same source gives the same bytes. Zip has no earlier date.
var stamp = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

// entry is a file of an archive.
type entry struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// entriesOf returns the files under dir, all with one mode.
func entriesOf(dir string, mode fs.FileMode) (entries []entry, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		entries = append(entries, entry{name, mode, content})
		return err
	})
	return entries, err
}

func (r *release) writeArchive(p platform) (name string, err error) {
	programs, err := entriesOf(r.programsOf(p), 0o755)
	if err != nil {
		return "", err
	}
	extension, pack := ".tar.gz", packTarGz
	if p.os == "windows" {
		extension, pack = ".zip", packZip
	}
	name = fmt.Sprintf("berth_%s_%s_%s%s", r.version, p.os, p.arch, extension)
	return name, r.write(name, pack, programs)
}

func (r *release) write(name string, pack func(io.Writer, []entry) error, entries []entry) error {
	var packed bytes.Buffer
	if err := pack(&packed, entries); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.out, name), packed.Bytes(), 0o644)
}

func packTar(w io.Writer, entries []entry) error {
	archive := tar.NewWriter(w)
	written := map[string]bool{".": true}
	// Without an entry of its own, a folder would get whatever mode the unpacker likes.
	var addFolder func(name string) error
	addFolder = func(name string) error {
		if written[name] {
			return nil
		}
		written[name] = true
		return errors.Join(addFolder(path.Dir(name)), archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755, ModTime: stamp}))
	}
	for _, e := range entries {
		if err := addFolder(path.Dir(e.name)); err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: e.name, Mode: int64(e.mode), Size: int64(len(e.content)), ModTime: stamp}); err != nil {
			return err
		}
		if _, err := archive.Write(e.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

func packTarGz(w io.Writer, entries []entry) error {
	compressed := gzip.NewWriter(w)
	return errors.Join(packTar(compressed, entries), compressed.Close())
}

func packZip(w io.Writer, entries []entry) error {
	archive := zip.NewWriter(w)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: stamp}
		header.SetMode(e.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
