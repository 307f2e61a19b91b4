package deploy

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/test/harness"
)

// released is the folder that make dist wrote.
var released = os.Getenv("BERTH_TEST_DIST")

// artifact returns the path of the release's one file that matches a pattern, having checked its checksum.
func artifact(t *testing.T, pattern string) (path string) {
	for line := range strings.Lines(readFile(t, released, "checksums.txt")) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if matches, _ := filepath.Match(pattern, name); matches {
			require.Empty(t, path, "two files match %s", pattern)
			path = filepath.Join(released, name)
			require.Equal(t, sum, fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, path)))))
		}
	}
	require.NotEmpty(t, path, "checksums.txt lists no %s", pattern)
	return path
}

func releaseVersion(t *testing.T) string {
	return "v" + strings.TrimSuffix(strings.TrimPrefix(filepath.Base(artifact(t, "berth-[0-9]*.tgz")), "berth-"), ".tgz")
}

func unpackArchive(t *testing.T) (dir string) {
	dir = t.TempDir()
	shell(t, dir, `tar -xzf "$1"`, artifact(t, fmt.Sprintf("berth_%s_%s_%s.tar.gz", releaseVersion(t), runtime.GOOS, runtime.GOARCH)))
	return dir
}

func clusterToken(t *testing.T, api *client.Client, cluster string) string {
	token, err := api.CreateToken(t.Context(), &pb.CreateTokenRequest{Token: &pb.Token{
		DisplayName: cluster, Grants: []*pb.Grant{{Role: "reconciler", Cluster: cluster}},
	}})
	require.NoError(t, err)
	return token.GetSecret()
}

// requireMainJob has one pair of programs take an app from intent to ready, and away again.
func (s *site) requireMainJob(berthd, berth string) {
	t := s.t
	server := harness.StartServer(t, berthd, postgrestest.NewDatabase(t))
	server.Call(http.MethodPost, "/v1/clusters?clusterId=home", "").Into(t, new(pb.Cluster))
	server.Call(http.MethodPost, "/v1/environments?environmentId=shop", `{"cluster": "home"}`).Into(t, new(pb.Environment))
	harness.Start(t, berthd, "reconciler", "--server", server.GRPC, "--cluster", "home", "--token-file", harness.File(t, clusterToken(t, server.API, "home")), "--kubeconfig", s.kubeconfig)
	cli := func(args ...string) {
		process := harness.Start(t, berth, append(args, "--server", server.GRPC, "--token", harness.Token, "-e", "shop")...)
		require.NoError(t, process.Wait())
	}
	cli("apply", "--wait", "-f", harness.File(t, "name: web\nspec: {image: 'nginx:1.27', replicas: 3}"))
	require.Len(t, s.runningPods("shop"), 3)
	cli("delete", "web", "--wait")
	require.Empty(t, s.kubectl("-n", "shop", "get", "appservices,deployments", "-o", "name"))
}

func TestEveryWayToGetBerthRunsTheMainJob(t *testing.T) {
	s := newSite(t)
	source, err := filepath.Abs(checkout)
	require.NoError(t, err)
	version, archive := releaseVersion(t), unpackArchive(t)
	s.system.Helm("install", "berth", artifact(t, "berth-[0-9]*.tgz"), "--wait")
	require.Equal(t, "localhost/berthd:"+version, s.kubectl("-n", "berth-system", "get", "deployment", "berth", "-o", "jsonpath={..image}"))
	t.Chdir(t.TempDir()) // Nothing may lean on the checkout.

	s.run("the archive", func(s *site) {
		for _, name := range []string{"berthd", "berth"} {
			require.Contains(s.t, shell(s.t, archive, `./"$1" --version`, name), version)
		}
		s.requireMainJob(filepath.Join(archive, "berthd"), filepath.Join(archive, "berth"))
	})
	s.run("the image", func(s *site) {
		if runtime.GOOS != "linux" {
			s.t.Skip("the image is for Linux")
		}
		s.requireMainJob(unpackImage(s.t, version), filepath.Join(archive, "berth"))
	})
	s.run("go install", func(s *site) {
		bin := s.t.TempDir()
		require.NotContains(s.t, shell(s.t, source, "go mod edit -json"), `"Replace": [`)
		shell(s.t, s.t.TempDir(), `git clone --quiet "file://$1" . && GOBIN="$2" go install ./cmd/... && "$2/berth-dev" --version`, source, bin)
		s.requireMainJob(filepath.Join(bin, "berthd"), filepath.Join(bin, "berth"))
	})
}
