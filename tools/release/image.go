package main

import (
	"bytes"
	"encoding/pem"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// repository is the chart's default: the name that the image has when it is loaded and not pushed.
const repository = "localhost/berthd"

// writeImage writes one image for all the platforms, as an OCI layout in a tar file.
func (r *release) writeImage(platforms []platform) (name string, err error) {
	var index v1.ImageIndex = empty.Index
	for _, p := range platforms {
		image, err := r.image(p)
		if err != nil {
			return "", err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: p.os, Architecture: p.arch}},
		})
	}
	dir := filepath.Join(r.work, "image")
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return "", err
	}
	if err := folder.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"org.opencontainers.image.ref.name": r.version,
		"io.containerd.image.name":          repository + ":" + r.version,
	})); err != nil {
		return "", err
	}
	files, err := entriesOf(dir, 0o644)
	if err != nil {
		return "", err
	}
	name = "berthd_" + r.version + "_oci.tar"
	return name, r.write(name, packTar, files)
}

func (r *release) image(p platform) (v1.Image, error) {
	berthd, err := os.ReadFile(filepath.Join(r.programsOf(p), "berthd"))
	if err != nil {
		return nil, err
	}
	layerFile, err := os.Create(r.programsOf(p) + ".tar.gz")
	if err != nil {
		return nil, err
	}
	defer layerFile.Close()
	if err := packTarGz(layerFile, []entry{
		{"etc/group", 0o644, []byte("nonroot:x:65532:\n")},
		{"etc/passwd", 0o644, []byte("nonroot:x:65532:65532::/:/sbin/nologin\n")},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, roots()},
		{"usr/local/bin/berthd", 0o755, berthd},
	}); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromFile(layerFile.Name(), tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: p.os, Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/usr/local/bin/berthd"},
			Env:        []string{"PATH=/usr/local/bin"},
			// By number, or a kubelet could not tell that it is not root.
			User:   "65532:65532",
			Labels: map[string]string{"org.opencontainers.image.title": "berthd", "org.opencontainers.image.version": r.version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(mutate.ConfigMediaType(mutate.MediaType(image, types.OCIManifestSchema1), types.OCIConfigJSON), layer)
}

// roots returns Mozilla's certificate authorities, as pinned in go.mod. Those that
// it trusts only in part are left out, since PEM cannot say that.
func roots() []byte {
	var all bytes.Buffer
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			all.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}))
		}
	}
	return all.Bytes()
}
