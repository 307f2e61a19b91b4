package sdk

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

// buildOutside builds the examples as a module of their own, from the module cache alone.
func buildOutside(t *testing.T) (deploy, watch string) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "examples", "go"))))
	module := fmt.Sprintf("module example.com/portal\n\ngo 1.26.0\n\nrequire berth.dev/berth v0.0.0\n\nreplace berth.dev/berth => %q\n", checkout)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(module), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600))

	build := exec.CommandContext(t.Context(), "go", "build", "-mod=mod", "-ldflags=-s -w", "-o", "bin/", "./...")
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(dir, "bin", "deploy"), filepath.Join(dir, "bin", "watch")
}

func TestProgramOutsideTheCheckout(t *testing.T) {
	deploy, watch := buildOutside(t)
	berth, environment := newEnvironment(t)

	t.Log("it links no Kubernetes or Postgres code, nor anything else that is heavy")
	info, err := buildinfo.ReadFile(deploy)
	require.NoError(t, err)
	require.NotEmpty(t, info.Deps)
	for _, module := range info.Deps {
		assert.Regexp(t, `^(berth\.dev/|google\.golang\.org/|golang\.org/x/|buf\.build/gen/|github\.com/grpc-ecosystem/grpc-gateway/|github\.com/cenkalti/backoff/)`, module.Path)
	}

	t.Log("the first attempt is held in the database until its reply is sure to be lost")
	watcher := harness.Start(t, watch, "-server", server)
	proxy := testkit.NewProxy(t, server)
	hold, err := database(t).Begin(t.Context())
	require.NoError(t, err)
	_, err = hold.Exec(t.Context(), `lock table app_services in exclusive mode`)
	require.NoError(t, err)
	program := harness.Start(t, deploy, "-server", proxy.Address(), "-environment", environment, "-app", "outside")
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Positive(c, proxy.Count("outside")) })
	proxy.DropReplies()
	require.NoError(t, hold.Rollback(t.Context()))

	t.Log("a label is added, which a second write would remove")
	testkit.Eventually(t, func(c *assert.CollectT) {
		_, err := berth.UpdateAppService(t.Context(), &pb.UpdateAppServiceRequest{
			Environment: environment, AppServiceId: "outside", AppService: &pb.AppService{Labels: map[string]string{"added": "meanwhile"}},
		})
		assert.NoError(c, err)
	})
	proxy.Cut()
	require.NoError(t, program.Wait())
	assert.Contains(t, program.Output(), "generation 1 is ready")
	assert.GreaterOrEqual(t, proxy.Count("nginx"), 2, "the write was sent on two connections")
	app, err := berth.GetAppService(t.Context(), &pb.GetAppServiceRequest{Environment: environment, AppServiceId: "outside"})
	require.NoError(t, err)
	assert.Equal(t, "meanwhile", app.GetLabels()["added"])
	watcher.Await("appServices/outside is READY")
}
