package process

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// signalOnParentDeath has no equivalent on macOS, which relies on StopLeftovers.
func signalOnParentDeath(*syscall.SysProcAttr, syscall.Signal) {}

// birthmark tells a process apart from every other that has had the same pid.
func birthmark(pid int) (mark string, running bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return "", false
	}
	return fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec), true
}

func childrenOf(pid int) (children []int, err error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, info := range all {
		if int(info.Eproc.Ppid) == pid {
			children = append(children, int(info.Proc.P_pid))
		}
	}
	return children, err
}
