// Package version tells which release of Refit is running.
package version

import "runtime/debug"

// stamp is set by the linker; see the Makefile.
var stamp string

// String returns the stamped version, else the one `go install` recorded, else "devel".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
