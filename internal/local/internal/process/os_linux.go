package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// signalOnParentDeath also holds for a child that runs as another user. A change
// of uid clears the setting, but Go applies it after that change.
func signalOnParentDeath(attr *syscall.SysProcAttr, signal syscall.Signal) {
	attr.Pdeathsig = signal
}

// birthmark tells a process apart from every other that has had the same pid.
func birthmark(pid int) (mark string, running bool) {
	const state, threads, startTime = 0, 17, 19
	fields := statOf(pid)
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

func childrenOf(pid int) (children []int, err error) {
	const parent = 1
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			if fields := statOf(id); len(fields) > parent && string(fields[parent]) == strconv.Itoa(pid) {
				children = append(children, id)
			}
		}
	}
	return children, err
}

// statOf returns the fields of proc_pid_stat(5) after the command's name, which
// may hold spaces. A process that is gone has none.
func statOf(pid int) [][]byte {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
}
