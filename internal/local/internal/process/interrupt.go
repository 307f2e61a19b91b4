package process

import (
	"errors"
	"fmt"
	"syscall"
)

// Freeze suspends the process and its children, until thaw is called.
func (p *Process) Freeze() (thaw func(), err error) {
	children, err := p.suspend()
	if err != nil {
		return nil, err
	}
	signalEach(children, syscall.SIGSTOP)
	return func() {
		signalEach(children, syscall.SIGCONT)
		_ = p.cmd.Process.Signal(syscall.SIGCONT) // It may have been killed meanwhile.
	}, nil
}

// Kill ends the process and its children with no chance to clean up, and waits for the process.
func (p *Process) Kill() error {
	children, err := p.suspend()
	if err != nil {
		return err
	}
	signalEach(children, syscall.SIGKILL)
	if err := p.cmd.Process.Kill(); err != nil {
		return fmt.Errorf("kill %s: %w", p.spec.Name, err)
	}
	<-p.done
	return nil
}

// Terminate ends the process as a kubelet would: SIGTERM, and SIGKILL after a grace period.
func (p *Process) Terminate() error { return terminate(p.PID(), syscall.SIGTERM, p.exited) }

// suspend stops the process and lists its children, which a signal to its group
// would miss in Postgres. A stopped parent reaps no child, so their ids stay theirs.
func (p *Process) suspend() (children []int, err error) {
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return nil, fmt.Errorf("suspend %s: %w", p.spec.Name, err)
	}
	if children, err = childrenOf(p.PID()); err != nil {
		return nil, errors.Join(fmt.Errorf("list the children of %s: %w", p.spec.Name, err), p.cmd.Process.Signal(syscall.SIGCONT))
	}
	return children, nil
}

func signalEach(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // It may have just exited.
	}
}
