package node

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"

	"berth.dev/berth/internal/testkit"
)

// screen is a berth command that runs on a terminal.
type screen struct {
	*trial
	command  *exec.Cmd
	terminal *os.File

	mu    sync.Mutex
	shown strings.Builder
}

// open starts the command, which is killed when the case ends. It returns once a pattern has shown.
func (t *trial) open(pattern string, args ...string) (s *screen, groups []string) {
	// As in try, a busy node can miss the command's deadline for connecting.
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); {
		s = t.start(args)
		if groups = s.expect("cannot reach a Berth server|" + pattern); !strings.HasPrefix(groups[0], "cannot reach") {
			return s, groups
		}
	}
	require.FailNow(t, "the server stays out of reach", s.text())
	return nil, nil
}

func (t *trial) start(args []string) *screen {
	ctx, cancel := context.WithCancel(t.ctx)
	t.Cleanup(cancel)
	variables, err := t.connect(ctx)
	require.NoError(t, err)
	s := &screen{trial: t, command: exec.CommandContext(ctx, t.cli, args...)}
	variables = append(variables, "BERTH_CONFIG="+os.DevNull, "NO_COLOR=1")
	s.command.Env = variables
	s.terminal, err = pty.StartWithSize(s.command, &pty.Winsize{Rows: 24, Cols: 80})
	require.NoError(t, err)
	t.Cleanup(func() {
		cancel()
		_ = s.command.Wait() // It was killed, or has been waited for.
		s.terminal.Close()
	})
	go io.Copy(s, s.terminal) //nolint:errcheck // Reading a terminal fails once its command has ended.
	return s
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.Write(data)
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.ReplaceAll(s.shown.String(), "\r", "")
}

// expect types some keys, again and again until a pattern has shown.
func (s *screen) expect(pattern string, keys ...string) (groups []string) {
	s.Helper()
	wanted := regexp.MustCompile(pattern)
	err := wait.PollUntilContextTimeout(s.ctx, 500*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		if groups = wanted.FindStringSubmatch(s.text()); groups != nil || len(keys) == 0 {
			return groups != nil, nil
		}
		_, err := s.terminal.WriteString(strings.Join(keys, ""))
		return false, err
	})
	require.NoError(s, err, "%s never showed in:\n%s", pattern, s.text())
	return groups
}

func shellAndPort(t *trial) {
	web := t.newApp("", "--policy", "allowExec=true")
	web.create(t.image(first), "replicas: 1")
	pod := strings.TrimSpace(t.berth(t, "exec", web.path(), "--", "/app", "hostname"))
	require.Regexp(t, pod+` +1 +stable +RUNNING +yes`, t.berth(t, "ps", web.path()))
	piped := t.try("through the pod", "exec", web.path(), "--", "/app", "sh", "-c", "cat; exit 3")
	require.Equal(t, 3, piped.code, piped)
	require.Equal(t, "through the pod", piped.stdout)
	require.NotZero(t, t.try("", "exec", web.path(), "--", "/missing").code)

	shell, _ := t.open(`\$ `, "exec", web.path(), "--", "/app", "sh")
	shell.expect("\n24 80\n", "stty size\r")
	require.NoError(t, pty.Setsize(shell.terminal, &pty.Winsize{Rows: 50, Cols: 132}))
	shell.expect("\n50 132\n", "stty size\r")
	_, err := shell.terminal.WriteString("exit 42\r")
	require.NoError(t, err)
	shell.expect("exited with code 42")
	require.EqualError(t, shell.command.Wait(), "exit status 42")

	_, address := t.open(`Forwarding (\S+) to port 8080 of `+pod, "port-forward", web.path(), ":"+appPort)
	for range 2 {
		response := testkit.Call(t, http.MethodGet, "http://"+address[1], "", "Connection", "close")
		require.Equal(t, http.StatusOK, response.Code)
		require.Contains(t, response.Body, first)
	}
	require.Regexp(t, `PORT_FORWARD .* port 8080 of `+pod, t.berth(t, "events", web.path()))
}

func crashLogs(t *trial) {
	const lastWords = "crash: the image tag is sim-crash"
	web := t.newApp("")
	web.create(t.image(first), "replicas: 1")
	deploy := t.try("", "deploy", web.path(), "--image", t.image("sim-crash"))
	require.Equal(t, exitRolloutFailed, deploy.code, deploy)
	require.Contains(t, deploy.String(), lastWords)
	// For a moment after a restart, the pod's status names a run that the node has cleared away.
	t.await(t.T, func() error {
		if got := t.try("", "logs", web.path(), "--previous"); !strings.Contains(got.stdout, lastWords) {
			return fmt.Errorf("the previous run's log lacks the crash: %s", got)
		}
		return nil
	})
	require.Regexp(t, ` 2 +stable +CRASHING .* code 1, `, t.berth(t, "ps", web.path()))

	t.berth(t, "rollback", web.path())
	web.awaitNoStoppingPod()
	require.NotContains(t, t.berth(t, "ps", web.path()), " 2  ")
	require.Contains(t, t.berth(t, "logs", web.path(), "--revision", "2"), lastWords)
}

var countedLine = regexp.MustCompile(`(?m)^(\S+) \| \w+ line (\d+)$`)

func followedRollout(t *trial) {
	web := t.newApp("")
	web.create(t.image("counting"), "replicas: 1")
	follow, old := t.open(`(\S+) \| \w+ line 1\n`, "logs", web.path(), "--follow", "--tail=-1")
	web.deploy(t.image("sim-noisy"))
	web.awaitNoStoppingPod()
	next := follow.expect(`(\S+) \| \w+ long line x+ \[cut at 16 KiB\]`)
	follow.expect(`binary \\u0000\x{FFFD}\n.* escape \\u001b\[2J`)
	follow.expect(next[1] + ` \| \w+ line 3\n`)

	shown, counted := follow.text(), map[string]int{}
	for _, line := range countedLine.FindAllStringSubmatch(shown[:strings.LastIndex(shown, "\n")], -1) {
		counted[line[1]]++
		require.Equal(t, strconv.Itoa(counted[line[1]]), line[2], "a line of %s was lost or repeated", line[1])
	}
	require.ElementsMatch(t, []string{old[1], next[1]}, slices.Collect(maps.Keys(counted)))
	require.NotContains(t, shown, "Warning")
	require.NotContains(t, shown, "\x1b")
}
