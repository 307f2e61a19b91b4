// Package dev_test runs berth-dev as its users do.
package dev_test

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func TestBerthDev(t *testing.T) {
	// Not t.TempDir: as root, Postgres runs as another user, who must reach the folder.
	dir, err := os.MkdirTemp("", "berth-dev")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, harness.Build(filepath.Join(dir, "bin"), "../../cmd/berth-dev", "../../cmd/berth"))
	launch := func(args ...string) *harness.Process {
		return harness.Start(t, filepath.Join(dir, "bin", "berth-dev"),
			append([]string{"--data-dir", filepath.Join(dir, "data"), "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"}, args...)...)
	}
	start := func() (process *harness.Process, environments string) {
		process = launch()
		return process, process.Await(`REST +(\S+)\n`)[0] + "/v1/environments"
	}

	t.Log("a busy port is named, with the flag that moves it")
	busy, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer busy.Close()
	refused := launch("--grpc-listen", busy.Addr().String())
	require.Error(t, refused.Wait())
	require.Contains(t, refused.Output(), busy.Addr().String()+" is in use by another program; stop it, or choose another address with --grpc-listen")

	t.Log("the first start serves dev and prod")
	first, environments := start()
	runReadme(t, dir, first.Await(`REST +(\S+)\n`)[0], first.Await(`gRPC +(\S+)`)[0])
	created := testkit.Call(t, http.MethodGet, environments+"/dev/appServices/web", "").App(t)
	testkit.Call(t, http.MethodPut, environments+"/prod/appServices/web", `{"spec": {"image": "nginx", "replicas": 1}}`).
		Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.replicas")
	second := launch()
	require.Error(t, second.Wait())
	require.Contains(t, second.Output(), "another berth-dev is using")

	t.Log("Ctrl-C leaves no process")
	children := childrenOf(t, first)
	require.NoError(t, first.Signal(os.Interrupt))
	requireGone(t, children)
	require.NoFileExists(t, filepath.Join(dir, "data", "kubeconfig"))

	t.Log("the data survives that, and kill -9")
	killed, _ := start()
	children = childrenOf(t, killed)
	killed.Kill()
	last, environments := start()
	testkit.Eventually(t, func(c *assert.CollectT) { requireGone(c, children) })
	scaled := testkit.Call(t, http.MethodPost, environments+"/dev/appServices/web:scale", `{"replicas": 3}`).App(t)
	require.Equal(t, created.GetUid(), scaled.GetUid())
	require.Regexp(t, `"outcome": *"READY"`, testkit.Call(t, http.MethodGet, environments+"/dev/appServices/web:wait", "").Body)
	last.Stop()

	t.Log("--infra-only writes the two files")
	launch("--infra-only").Await("Postgres and the cluster are running")
	require.FileExists(t, filepath.Join(dir, "data", "kubeconfig"))
	require.FileExists(t, filepath.Join(dir, "data", "database-url"))

	t.Log("--kubeconfig uses that cluster, with a database of its own")
	data := filepath.Join(dir, "other")
	own := launch("--data-dir", data, "--kubeconfig", filepath.Join(dir, "data", "kubeconfig"))
	own.Await("Apps run for real")
	require.NoDirExists(t, filepath.Join(data, "cluster"))
	database, err := os.ReadFile(filepath.Join(data, "database-url"))
	require.NoError(t, err)
	require.Regexp(t, `/berth_[0-9a-f]{32}\b`, string(database))
}

func childrenOf(t *testing.T, process *harness.Process) (pids []int) {
	output, err := exec.CommandContext(t.Context(), "pgrep", "-P", strconv.Itoa(process.PID())).Output()
	require.NoError(t, err)
	for field := range strings.FieldsSeq(string(output)) {
		pid, err := strconv.Atoi(field)
		require.NoError(t, err)
		pids = append(pids, pid)
	}
	require.Len(t, pids, 4, "Postgres, the API server, the controller manager and the scheduler")
	return pids
}

func requireGone(t require.TestingT, pids []int) {
	for _, pid := range pids {
		// Where no init process reaps orphans, one that has ended stays as a zombie.
		if stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); !strings.Contains(string(stat), ") Z ") {
			require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, "process %d is still running", pid)
		}
	}
}
