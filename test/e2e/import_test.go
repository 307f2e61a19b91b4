package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

var manifestsDir = flag.String("manifests", "../../cmd/berth/internal/importer/testdata/shop", "`folder` of the Kubernetes manifests for TestImport")

// TestImport is also the checker behind make check-import and make check-adopt.
// It takes each folder of manifests by itself, one after another, as they may
// want the same names and node ports.
func TestImport(t *testing.T) {
	t.Parallel()
	folders := manifestFolders(t)
	eachFolder := func(t *testing.T, check func(s *stack, files []string)) {
		for _, folder := range slices.Sorted(maps.Keys(folders)) {
			t.Run(filepath.Base(folder), func(t *testing.T) { check(newImportStack(t), folders[folder]) })
		}
	}
	t.Run("equivalent", func(t *testing.T) {
		sum := tally{staying: map[string]bool{}}
		eachFolder(t, sum.check)
		t.Logf("%d of %d Deployments are equivalent, and %d need a podPatch. %d Services are equivalent, and %d stay.",
			sum.equivalent, sum.deployments, sum.patched, sum.services, len(sum.staying))
		require.NotZero(t, sum.deployments)
	})
	t.Run("adopted", func(t *testing.T) { eachFolder(t, checkAdoption) })
}

// manifestFolders returns the YAML and JSON files of each folder that has any.
func manifestFolders(t *testing.T) map[string][]string {
	folders := map[string][]string{}
	require.NoError(t, filepath.WalkDir(*manifestsDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			folders[filepath.Dir(path)] = append(folders[filepath.Dir(path)], path)
		}
		return err
	}))
	require.NotEmpty(t, folders, "%s has no manifests", *manifestsDir)
	return folders
}

func newImportStack(t *testing.T) *stack {
	s := newSerialStack(t)
	s.patchEnvironment(`{"policy": {"allowPodPatch": true}}`)
	t.Cleanup(func() {
		s.reconciler.Kill()
		for _, kind := range []client.Object{new(corev1.Service), new(appsv1.Deployment)} {
			require.NoError(t, kube.DeleteAllOf(context.Background(), kind, client.InNamespace(s.namespace)))
		}
	})
	return s
}

func fileFlags(files []string) (flags []string) {
	for _, file := range files {
		flags = append(flags, "-f", file)
	}
	return flags
}

// runBerth returns what the command printed on each stream.
func (s *stack) runBerth(stdin string, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, notes bytes.Buffer
	cmd := exec.CommandContext(testkit.Context(s.t), program("berth"), append(args, "--server", s.server.GRPC, "--token", harness.Token, "-e", "dev")...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &notes
	require.NoError(s.t, cmd.Run(), "berth %s:\n%s%s", args[0], &out, &notes)
	return out.String(), notes.String()
}

// importAndApply pipes one command into the other. It returns the stored apps and the import's notes.
func (s *stack) importAndApply(stdin string, args ...string) (apps []*pb.AppService, notes string) {
	s.t.Helper()
	imported, notes := s.runBerth(stdin, append([]string{"import"}, args...)...)
	applied, _ := s.runBerth(imported, "apply", "-f", "-", "--no-wait", "-o", "json")
	var items []json.RawMessage
	require.NoError(s.t, json.Unmarshal([]byte(applied), &items))
	for _, item := range items {
		apps = append(apps, testkit.App(s.t, string(item)))
	}
	return apps, notes
}
