package main

import (
	"os"
	"runtime"
)

// spaceOutCollections lets 48 MB more garbage build up between collections, until
// release is called. The server's heap is mostly a few megabytes, which Go would
// collect constantly. A higher GOGC would multiply a large heap too; ballast that
// is never touched adds a fixed amount, and takes no memory itself.
func spaceOutCollections() (release func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	ballast := make([]byte, 48<<20)
	return func() { runtime.KeepAlive(ballast) }
}
