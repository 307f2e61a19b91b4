package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector lets the heap grow by a percentage, and by a fixed amount on top,
// between collections, until release is called. With GOGC alone, a small heap is
// collected constantly or a large one multiplied. Ballast that is never touched
// gives the fixed amount, and takes no memory itself.
func paceCollector(percent int) (release func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	debug.SetGCPercent(percent)
	ballast := make([]byte, 64<<20)
	return func() { runtime.KeepAlive(ballast) }
}
