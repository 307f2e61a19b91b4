package process

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestChildDiesWithAKilledParent(t *testing.T) {
	const dirVariable = "PROCESS_TEST_PARENT_DIR"
	if dir := os.Getenv(dirVariable); dir != "" {
		playParent(t, dir)
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), dirVariable+"="+t.TempDir())
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var child int
	_, err = fmt.Fscan(output, &child)
	require.NoError(t, err)

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool {
		_, running := birthmark(child)
		return !running
	}, 10*time.Second, pollInterval)
}

func playParent(t *testing.T, dir string) {
	t.Helper()
	spec := sleeper(dir)
	if os.Geteuid() == 0 {
		spec.User = &syscall.Credential{Uid: 65534, Gid: 65534} // a change of uid is the hard case
	}
	child := start(t, spec)
	fmt.Println(child.PID())
	<-child.Done()
}
