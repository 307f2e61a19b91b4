package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	restartPause = time.Second
	gracePeriod  = 10 * time.Second
)

// Daemon is a program that is started again whenever it exits, as in a pod.
// Unlike a [Process], it can be used from any goroutine.
type Daemon struct {
	// down is held while the program must stay down.
	down sync.Mutex

	mu    sync.Mutex
	lives []*Life
}

// Life is one process of a [Daemon].
type Life struct {
	transcript
	process *os.Process
	exited  chan struct{}
	asked   atomic.Bool
}

// Supervise runs a program until the test ends, and adds its output to a file.
func Supervise(tb testing.TB, logFile, program string, args ...string) *Daemon {
	tb.Helper()
	log, err := os.Create(logFile)
	require.NoError(tb, err)
	d := new(Daemon)
	ctx, cancel := context.WithCancel(context.Background())
	var supervisor sync.WaitGroup
	supervisor.Go(func() {
		for ctx.Err() == nil {
			if err := d.live(exec.CommandContext(ctx, program, args...), log); err != nil && ctx.Err() == nil {
				tb.Errorf("start %s: %v", program, err)
				return
			}
			select {
			case <-ctx.Done():
			case <-time.After(restartPause):
			}
		}
	})
	tb.Cleanup(func() {
		cancel()
		supervisor.Wait()
		_ = log.Close()
	})
	return d
}

func (d *Daemon) live(cmd *exec.Cmd, log io.Writer) error {
	life := &Life{exited: make(chan struct{})}
	output := io.MultiWriter(life, log)
	cmd.Stdout, cmd.Stderr = output, output
	d.down.Lock()
	err := cmd.Start()
	if err == nil {
		life.process = cmd.Process
		d.mu.Lock()
		d.lives = append(d.lives, life)
		d.mu.Unlock()
	}
	d.down.Unlock()
	if err != nil {
		return err
	}
	_ = cmd.Wait() // The next line says how it ended.
	fmt.Fprintf(output, "--- %s: process %d ended with %s\n", time.Now().Format(time.RFC3339Nano), cmd.Process.Pid, cmd.ProcessState)
	close(life.exited)
	return nil
}

// Lives returns every process so far, oldest first.
func (d *Daemon) Lives() []*Life {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.lives)
}

// Running returns the present process, or nil between two.
func (d *Daemon) Running() *Life {
	if lives := d.Lives(); len(lives) > 0 && !lives[len(lives)-1].Exited() {
		return lives[len(lives)-1]
	}
	return nil
}

// End sends the present process a signal, and kills it after a grace period. The
// next does not start until resume is called. Between two it returns [os.ErrProcessDone].
func (d *Daemon) End(signal os.Signal) (resume func(), err error) {
	d.down.Lock()
	life := d.Running()
	if err := life.Signal(signal); err != nil {
		d.down.Unlock()
		return nil, err
	}
	life.asked.Store(true)
	defer time.AfterFunc(gracePeriod, func() { _ = life.process.Kill() }).Stop()
	<-life.exited
	return d.down.Unlock, nil
}

// Freeze suspends the present process until thaw is called. Between two it returns [os.ErrProcessDone].
func (d *Daemon) Freeze() (thaw func(), err error) {
	life := d.Running()
	return func() { _ = life.Signal(syscall.SIGCONT) }, life.Signal(syscall.SIGSTOP)
}

// Signal sends the process a signal.
func (l *Life) Signal(signal os.Signal) error {
	if l == nil {
		return os.ErrProcessDone
	}
	return l.process.Signal(signal)
}

// Output returns what the process has printed so far.
func (l *Life) Output() string {
	if l == nil {
		return ""
	}
	return l.transcript.Output()
}

// Exited reports whether the process has ended.
func (l *Life) Exited() bool {
	select {
	case <-l.exited:
		return true
	default:
		return false
	}
}

// Quit reports whether the process has ended other than by [Daemon.End].
func (l *Life) Quit() bool { return l.Exited() && !l.asked.Load() }
