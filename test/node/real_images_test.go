//go:build node

package node

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/local/oci"
)

// realRegistry has images that really do what the simulator's tags say.
type realRegistry struct {
	ctx       context.Context
	prefix    string
	app, load oci.Program
}

func newRealRegistry(ctx context.Context, t *testing.T, prefix string) *realRegistry {
	arch, bin := setting(t, "NODE_ARCH", "the nodes' architecture, such as amd64"), t.TempDir()
	compile := func(program string) oci.Program {
		build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", bin, "berth.dev/berth/test/node/internal/"+program)
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
		execute(t, build)
		content, err := os.ReadFile(filepath.Join(bin, program))
		require.NoError(t, err)
		return oci.Program{Name: program, Arch: arch, Content: content}
	}
	return &realRegistry{ctx: ctx, prefix: prefix, app: compile("app"), load: compile("load")}
}

func (r *realRegistry) push(t *testing.T, repository, tag, program string) (image, digest string) {
	image = r.prefix + "/" + repository + ":" + tag
	// A node names an image by the first repository that it got those bytes from, so no two cases share any.
	entrypoint := []string{"/app", repository, program}
	switch program {
	case "sim-pull-error":
		// The repository has other tags by now, but never this one.
		return image, ""
	case "sim-no-command":
		entrypoint[0] = "/missing"
	}
	content, err := r.app.Image(entrypoint...)
	require.NoError(t, err)
	return image, r.write(t, image, content)
}

func (r *realRegistry) pushLoad(t *testing.T) (image string) {
	content, err := r.load.Image("/load")
	require.NoError(t, err)
	repository := r.prefix + "/load"
	return repository + "@" + r.write(t, repository, content)
}

// pushRelease pushes the one index in the OCI archive that make dist wrote.
func (r *realRegistry) pushRelease(t *testing.T, archive string) (repository, digest string) {
	outer, err := layout.ImageIndexFromPath(unpack(r.ctx, t, archive))
	require.NoError(t, err)
	manifest, err := outer.IndexManifest()
	require.NoError(t, err)
	require.Len(t, manifest.Manifests, 1)
	index, err := outer.ImageIndex(manifest.Manifests[0].Digest)
	require.NoError(t, err)
	repository = r.prefix + "/berthd"
	return repository, r.write(t, repository, index)
}

func (r *realRegistry) write(t *testing.T, image string, content partial.WithRawManifest) (digest string) {
	reference, err := name.ParseReference(image)
	require.NoError(t, err)
	require.NoError(t, remote.Push(reference, content, remote.WithContext(r.ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)))
	hash, err := partial.Digest(content)
	require.NoError(t, err)
	return hash.String()
}

// unpack returns a folder with the content of a tar file.
func unpack(ctx context.Context, t *testing.T, archive string) string {
	dir := t.TempDir()
	execute(t, exec.CommandContext(ctx, "tar", "-xf", archive, "-C", dir))
	return dir
}

func execute(t *testing.T, command *exec.Cmd) {
	t.Helper()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
}
