// Package version says which build of Berth is running.
package version

import "runtime/debug"

// release is set by the linker in make dist.
var release string

// String returns the release's version, or else the module version that Go
// stamped into the binary, or else "dev".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
