// Package version says which build of Berth is running.
package version

import "runtime/debug"

// String returns the module version that Go stamped into the binary, or "dev".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
