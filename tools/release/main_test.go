package main

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/require"
)

// packed packs a release for several platforms, whose programs hold only their platform's name.
// test/deploy runs real ones, for one platform.
func packed(t *testing.T) (r *release, files []string) {
	r = &release{version: "v1.2.3", out: t.TempDir(), work: t.TempDir()}
	platforms, err := parsePlatforms([]string{"linux/amd64", "linux/arm64", "darwin/arm64", "windows/amd64"})
	require.NoError(t, err)
	for _, p := range platforms {
		require.NoError(t, os.Mkdir(r.programsOf(p), 0o700))
		name := "berthd"
		if p.os == "windows" {
			name = "berth.exe"
		}
		require.NoError(t, os.WriteFile(filepath.Join(r.programsOf(p), name), []byte(p.String()), 0o700))
	}
	files, err = r.pack(platforms)
	require.NoError(t, err)
	return r, files
}

func TestEachPlatformGetsItsKindOfArchive(t *testing.T) {
	r, files := packed(t)
	require.ElementsMatch(t, []string{
		"berth_v1.2.3_linux_amd64.tar.gz", "berth_v1.2.3_linux_arm64.tar.gz", "berth_v1.2.3_darwin_arm64.tar.gz",
		"berth_v1.2.3_windows_amd64.zip", "berthd_v1.2.3_oci.tar",
	}, files)
	archive, err := zip.OpenReader(filepath.Join(r.out, "berth_v1.2.3_windows_amd64.zip"))
	require.NoError(t, err)
	defer archive.Close()
	program, err := fs.ReadFile(archive, "berth.exe")
	require.NoError(t, err)
	require.Equal(t, "windows/amd64", string(program))
}

func TestOneValidImageServesEveryLinuxPlatform(t *testing.T) {
	r, _ := packed(t)
	outer, err := layout.ImageIndexFromPath(filepath.Join(r.work, "image"))
	require.NoError(t, err)
	require.NoError(t, validate.Index(outer))
	tags, err := outer.IndexManifest()
	require.NoError(t, err)
	require.Len(t, tags.Manifests, 1)
	index, err := outer.ImageIndex(tags.Manifests[0].Digest)
	require.NoError(t, err)
	images, err := index.IndexManifest()
	require.NoError(t, err)
	var platforms []string
	for _, image := range images.Manifests {
		platforms = append(platforms, image.Platform.String())
	}
	require.Equal(t, []string{"linux/amd64", "linux/arm64"}, platforms)
}

func TestTheSameProgramsGiveTheSameBytes(t *testing.T) {
	first, _ := packed(t)
	second, _ := packed(t)
	want, err := entriesOf(first.out, 0)
	require.NoError(t, err)
	got, err := entriesOf(second.out, 0)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestABadVersionOrPlatformIsRefusedBeforeAnythingIsBuilt(t *testing.T) {
	for _, version := range []string{"", "1.2.3", "v1.2", "v1.2.3+build", "v1.2.3-../x"} {
		require.ErrorContains(t, (&release{version: version}).make(t.Context(), []string{"linux/amd64"}), "VERSION")
	}
	for _, platforms := range [][]string{nil, {"linux"}, {"macos/arm64"}} {
		require.ErrorContains(t, (&release{version: "v1.2.3"}).make(t.Context(), platforms), "PLATFORMS")
	}
}

func TestFinishedPackagesJoinTheReleaseAsTheyAre(t *testing.T) {
	r := &release{out: t.TempDir(), packages: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(r.packages, "berth-client-1.2.3.tgz"), []byte("packed"), 0o600))
	names, err := r.copyPackages()
	require.NoError(t, err)
	require.Equal(t, []string{"berth-client-1.2.3.tgz"}, names)
	content, err := os.ReadFile(filepath.Join(r.out, names[0]))
	require.NoError(t, err)
	require.Equal(t, "packed", string(content))
}
