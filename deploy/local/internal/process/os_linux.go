package process

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
)

// signalOnParentDeath also holds for a child that runs as another user. A change
// of uid clears the setting, but Go applies it after that change.
func signalOnParentDeath(attr *syscall.SysProcAttr, signal syscall.Signal) {
	attr.Pdeathsig = signal
}

// birthmark tells a process apart from every other that has had the same pid.
func birthmark(pid int) (mark string, running bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "", false
	}
	// Count from the end of the command's name, which may hold spaces. See proc_pid_stat(5).
	const state, threads, startTime = 0, 17, 19
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startTime {
		return "", false
	}
	// A zombie keeps its ports until its last other thread is gone.
	if string(fields[state]) == "Z" && string(fields[threads]) == "1" {
		return "", false
	}
	// Start times count from boot. Without a boot id they still make a fair mark.
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return fmt.Sprintf("%s/%s", bytes.TrimSpace(bootID), fields[startTime]), true
}
