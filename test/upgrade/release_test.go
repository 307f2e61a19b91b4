package upgrade

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// release is a line of releases.txt.
type release struct{ version, commit string }

// forEachRelease runs a subtest for each release.
func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	list, err := os.ReadFile("releases.txt")
	require.NoError(t, err)
	require.NotEmpty(t, list)
	for line := range strings.Lines(string(list)) {
		version, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(version, func(t *testing.T) {
			err := exec.CommandContext(t.Context(), "git", "cat-file", "-e", commit+"^{commit}").Run()
			require.NoError(t, err, "this checkout's history lacks %s, commit %s; use a full clone, or run git fetch --unshallow", version, commit)
			test(t, release{version, commit})
		})
	}
}

// build returns a folder with the release's source, and with its programs in bin. It is kept for later runs.
func (r release) build(t *testing.T) folder {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	source := folder(filepath.Join(cache, "berth", "releases", r.commit))
	require.NoError(t, os.MkdirAll(string(source), 0o755))
	lock := flock.New(source.path("lock"))
	require.NoError(t, lock.Lock())
	defer lock.Close()

	if _, err := os.Stat(source.path("bin")); err != nil {
		mustRun(t, "../..", "git", "archive", "--output", source.path("source.tar"), r.commit)
		mustRun(t, string(source), "tar", "-xf", "source.tar")
		// The folder gets its name only once it is complete.
		mustRun(t, string(source), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin.new/", "./cmd/...")
		require.NoError(t, os.Rename(source.path("bin.new"), source.path("bin")))
	}
	return source
}

func mustRun(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestAReleasesFixturesNeverChange(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		fixtures := filepath.Join("testdata", r.version)
		require.DirExists(t, fixtures)
		require.Empty(t, mustRun(t, ".", "git", "diff", "--stat", r.commit, "--", fixtures))
	})
}
