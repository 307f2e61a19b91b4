// Package oci makes container images of single programs, for tests on real nodes.
package oci

import (
	"archive/tar"
	"bytes"
	"errors"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Program is a static Linux program.
type Program struct {
	// Name is its path below the image's root.
	Name string
	// Arch is in Go's spelling, such as amd64.
	Arch    string
	Content []byte
}

// Image returns an image that holds only the program, and runs the entrypoint as a user other than root.
func (p Program) Image(entrypoint ...string) (v1.Image, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := errors.Join(writer.AddFS(fstest.MapFS{p.Name: {Data: p.Content, Mode: 0o755}}), writer.Close()); err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: p.Arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: entrypoint, User: "65532"},
	})
	if err != nil {
		return nil, err
	}
	// Left uncompressed, the layer costs an emulated node less to unpack.
	return mutate.AppendLayers(image, static.NewLayer(archive.Bytes(), types.DockerUncompressedLayer))
}
