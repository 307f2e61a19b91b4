package report

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// Machine is what a run was made on.
type Machine struct {
	CPU        string  `json:"cpu"`
	Cores      int     `json:"cores"`
	MemoryMB   float64 `json:"memoryMB,omitempty"`
	OS         string  `json:"os"`
	Go         string  `json:"go"`
	Postgres   string  `json:"postgres,omitempty"`
	Kubernetes string  `json:"kubernetes,omitempty"`
	// Load is the load average over the minute before the run.
	Load string `json:"load,omitempty"`
}

// ThisMachine leaves the versions of Postgres and Kubernetes to whoever starts them.
func ThisMachine() Machine {
	return Machine{
		CPU:      cmp.Or(find("/proc/cpuinfo", `model name\s*: (.+)`), runtime.GOARCH),
		Cores:    runtime.GOMAXPROCS(0),
		MemoryMB: megabytes("/proc/meminfo", "MemTotal"),
		OS:       strings.TrimSpace(runtime.GOOS + " " + find("/proc/sys/kernel/osrelease", `(\d+\.\d+)`)),
		Go:       runtime.Version(),
		Load:     find("/proc/loadavg", `(\S+)`),
	}
}

func (m Machine) String() string {
	parts := []string{fmt.Sprintf("%d cores of %s", m.Cores, m.CPU)}
	if m.MemoryMB > 0 {
		parts = append(parts, number(m.MemoryMB/1000)+" GB")
	}
	parts = append(parts, m.OS, m.Go)
	for _, known := range [][2]string{{"Postgres", m.Postgres}, {"Kubernetes", m.Kubernetes}, {"load at the start", m.Load}} {
		if known[1] != "" {
			parts = append(parts, known[0]+" "+known[1])
		}
	}
	return strings.Join(parts, ", ")
}

// PeakMemory returns the most megabytes that a running process has had resident.
// Only Linux tells.
func PeakMemory(pid int) (mb float64, known bool) {
	mb = megabytes(fmt.Sprintf("/proc/%d/status", pid), "VmHWM")
	return mb, mb > 0
}

func megabytes(file, field string) float64 {
	kibibytes, _ := strconv.ParseFloat(find(file, field+`:\s*(\d+) kB`), 64) // Zero if it is missing.
	return kibibytes * 1024 / 1e6
}

// find returns the pattern's group in a file, or nothing if either is missing.
func find(file, pattern string) string {
	content, _ := os.ReadFile(file)
	if match := regexp.MustCompile(pattern).FindSubmatch(content); match != nil {
		return string(match[1])
	}
	return ""
}
