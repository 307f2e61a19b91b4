//go:build web

// Package integrations_test installs the packages of a release as the manual says, and uses them
// against a real server and control plane. Run it with make test-integrations.
package integrations_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func TestMain(m *testing.M) { os.Exit(postgrestest.Run(m)) }

// site is a server that asks for tokens, on the database of a berth-dev that runs its cluster.
// It has the environments staging, which allows previews, and prod. Each has a ready app, web.
type site struct {
	*harness.Server
	// open is the URL of berth-dev's own server. Only that one can ask the cluster to check
	// a plan, because berth-dev's reconciler has no token with which to answer the other.
	open string
}

func startSite(t *testing.T, flags ...string) site {
	// Not t.TempDir: as root, Postgres runs as another user, who must reach the folder.
	dir, err := os.MkdirTemp("", "berth-integrations")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	data := filepath.Join(dir, "data")
	open := harness.Start(t, "../../bin/berth-dev", "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0", "--data-dir", data).Await(`REST +(\S+)\n`)[0]
	database := strings.TrimSpace(readFile(t, filepath.Join(data, "database-url")))
	s := site{harness.StartServer(t, "../../bin/berthd", database, flags...), open}

	var prod pb.Environment
	s.Call(http.MethodGet, "/v1/environments/prod", "").Into(t, &prod)
	staging := fmt.Sprintf(`{"cluster": %q, "policy": {"previews": {"hostSuffix": "preview.example.com"}}}`, prod.GetCluster())
	s.Call(http.MethodPost, "/v1/environments?environmentId=staging", staging).Into(t, new(pb.Environment))
	for _, environment := range []string{"staging", "prod"} {
		s.deployWeb(t, environment)
	}
	return s
}

func (s site) deployWeb(t *testing.T, environment string) {
	path := "/v1/environments/" + environment + "/appServices/web"
	s.Call(http.MethodPut, path, fmt.Sprintf(`{"spec": {
		"image": "nginx:%[1]s", "rollout": {"minReadySeconds": 0, "drainSeconds": 0},
		"ports": [{"name": "http", "containerPort": 80}], "routes": [{"host": "%[1]s.example.com"}]}}`, environment)).App(t)
	var waited pb.WaitAppServiceResponse
	s.Call(http.MethodGet, path+":wait?timeout=120s", "").Into(t, &waited)
	require.Equal(t, pb.WaitAppServiceResponse_READY, waited.GetOutcome())
}

// packed returns the path of one of the packages that make has written.
func packed(t *testing.T, name string) string {
	dir, version := os.Getenv("BERTH_TEST_PACKAGES"), os.Getenv("BERTH_TEST_VERSION")
	require.NotEmpty(t, dir, "run these tests with make test-integrations")
	return filepath.Join(dir, name+"-"+strings.TrimPrefix(version, "v")+".tgz")
}

// blockOf returns the first block of code on a page of the manual that begins with some text.
func blockOf(t *testing.T, page, language, beginning string) string {
	_, rest, found := strings.Cut(readFile(t, filepath.Join("../../docs", page)), "```"+language+"\n"+beginning)
	require.True(t, found, "%s has no block that begins with %s", page, beginning)
	block, _, _ := strings.Cut(rest, "```")
	return beginning + block
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// runIn runs a program in a folder, and requires that it succeeds.
func runIn(t *testing.T, dir, program string, args ...string) {
	command := exec.CommandContext(testkit.Context(t), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
