package node

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

const (
	// patience bounds each wait. Only a failing case reaches it.
	patience = 8 * time.Minute
	// pollInterval is long because each call takes the guest a while.
	pollInterval = 5 * time.Second
)

// stage is a cluster with Berth on it, and all that depends on its kind of node.
type stage struct {
	// ctx ends when the run is interrupted.
	ctx  context.Context
	kube kubernetes.Interface
	// id is the cluster's on Berth's server, and starts the name of each namespace.
	id string

	// cli is the path of the berth command.
	cli string
	// connect returns the variables with which that command reaches the server, until ctx ends.
	connect func(ctx context.Context) ([]string, error)

	registry         registry
	ingress, gateway entrance
	// prometheus is the URL of the reconciler's, if it has one.
	prometheus string
	// killReconciler returns once another has started.
	killReconciler func(*testing.T)
	// users is nil where no container runs.
	users *users

	// atOnce is how many cases run at a time, and updates how many healthy ones follow each other.
	atOnce, updates int
	// stagger is the least time between the starts of two cases. A slow node that
	// gets all their first pods together runs into its runtime's timeouts.
	stagger time.Duration
	// untilReady is well over the time from an update's first new container to its being READY.
	untilReady time.Duration
	// taskTimeout is well over the time that a node takes to start a container.
	taskTimeout time.Duration
	// hurry is added to the spec of a case that Berth gives minutes to come right.
	hurry string
}

// registry holds the images of the cases.
type registry interface {
	// push gives a tag to the program that another tag names. It returns the image and its digest.
	push(t *testing.T, repository, tag, program string) (image, digest string)
}

// entrance is a way into the cluster.
type entrance struct {
	kind string
	// flag has an environment use it.
	flag string
	// address is where a pod can reach it.
	address string
}

// trial is one run of a case.
type trial struct {
	*testing.T
	*stage
	name string
}

// run starts the earlier cases first, which t.Parallel would not.
func (s *stage) run(t *testing.T, cases []testCase) {
	var running errgroup.Group
	running.SetLimit(s.atOnce)
	pace := rate.NewLimiter(rate.Every(s.stagger), 1)
	for _, c := range cases {
		if c.name == aloneCase {
			require.NoError(t, running.Wait())
		}
		running.Go(func() error {
			if err := pace.Wait(s.ctx); err != nil {
				return err
			}
			t.Run(c.name, func(t *testing.T) { c.run(&trial{T: t, stage: s, name: c.name}) })
			return s.ctx.Err()
		})
	}
	require.NoError(t, running.Wait())
}

// outcome is how a command ended.
type outcome struct {
	code           int
	stdout, stderr string
}

func (o outcome) String() string { return o.stdout + o.stderr }

// try runs the berth command. One that cannot be run has the code -1.
func (s *stage) try(stdin string, args ...string) (got outcome) {
	// The command gives a server 4 seconds to connect, which a busy emulated node can miss. It has
	// sent nothing by then. If the server stays out of reach, the last outcome says so.
	_ = wait.PollUntilContextTimeout(s.ctx, pollInterval, patience+time.Minute, true, func(ctx context.Context) (bool, error) {
		got = s.tryOnce(ctx, stdin, args)
		return !strings.HasPrefix(got.stderr, "cannot reach a Berth server"), nil
	})
	return got
}

func (s *stage) tryOnce(ctx context.Context, stdin string, args []string) outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	variables, err := s.connect(ctx)
	if err != nil {
		return outcome{code: -1, stderr: err.Error()}
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, s.cli, args...)
	command.Env = slices.Concat(variables, []string{"BERTH_CONFIG=" + os.DevNull, "BERTH_TIMEOUT=" + patience.String()})
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); err != nil {
		stderr.WriteString(err.Error())
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// berth runs the berth command, which must succeed, and returns its standard output.
func (s *stage) berth(t require.TestingT, args ...string) string {
	got := s.try("", args...)
	require.Zero(t, got.code, "berth %s\n%s", strings.Join(args, " "), got)
	return got.stdout
}

// register makes the cluster known to the server, and returns its reconciler's token.
func (s *stage) register(t *testing.T) (token string) {
	s.berth(t, "cluster", "create", s.id)
	return strings.TrimSpace(s.berth(t, "token", "create", s.id, "--grant", "reconciler:"+s.id))
}

// await repeats a check until it returns nil. Unlike testify's, it gives way to an interrupt.
func (s *stage) await(t *testing.T, check func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(s.ctx, pollInterval, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	require.NoError(t, err, "still waiting: %v", last)
}
