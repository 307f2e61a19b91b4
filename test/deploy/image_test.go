package deploy

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

type descriptor struct {
	Digest   string
	Platform struct{ OS, Architecture string }
}

// unpackImage checks the release's image, unpacks this machine's, and returns the path of its entrypoint.
func unpackImage(t *testing.T, version string) string {
	layout, root := t.TempDir(), t.TempDir()
	shell(t, layout, `tar -xf "$1"`, artifact(t, "berthd_"+version+"_oci.tar"))
	blob := func(d descriptor) string {
		path := filepath.Join(layout, "blobs", strings.Replace(d.Digest, ":", "/", 1))
		require.Equal(t, d.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(readFile(t, path)))))
		return path
	}
	var document struct {
		Manifests, Layers []descriptor
		Config            struct {
			descriptor
			User       string
			Entrypoint []string
		}
	}
	read := func(path string) { require.NoError(t, json.Unmarshal([]byte(readFile(t, path)), &document)) }

	read(filepath.Join(layout, "index.json"))
	read(blob(document.Manifests[0]))
	here := slices.IndexFunc(document.Manifests, func(d descriptor) bool { return d.Platform.OS == "linux" && d.Platform.Architecture == runtime.GOARCH })
	require.GreaterOrEqual(t, here, 0)
	read(blob(document.Manifests[here]))
	for _, layer := range document.Layers {
		shell(t, root, `tar -xpzf "$1"`, blob(layer))
	}
	read(blob(document.Config.descriptor))

	require.Equal(t, "65532:65532", document.Config.User)
	require.Contains(t, readFile(t, root, "etc/passwd"), ":65532:65532:")
	roots, err := cert.CertsFromFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	require.NoError(t, err)
	require.Greater(t, len(roots), 50)

	require.Len(t, document.Config.Entrypoint, 1)
	berthd := filepath.Join(root, document.Config.Entrypoint[0])
	file, err := os.Stat(berthd)
	require.NoError(t, err)
	require.EqualValues(t, 0o755, file.Mode())
	require.Contains(t, shell(t, root, `"$1" --version`, berthd), version)
	requireStaticIfReleased(t, berthd)
	return berthd
}

// The image has no C library. Only the quick build that make test-deploy uses may want one.
func requireStaticIfReleased(t *testing.T, program string) {
	build, err := buildinfo.ReadFile(program)
	require.NoError(t, err)
	if !slices.Contains(build.Settings, debug.BuildSetting{Key: "-trimpath", Value: "true"}) {
		return
	}
	binary, err := elf.Open(program)
	require.NoError(t, err)
	defer binary.Close()
	require.Nil(t, binary.Section(".interp"), "%s is linked dynamically", program)
}
