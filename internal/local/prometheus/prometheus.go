// Package prometheus installs Prometheus for tests.
package prometheus

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
	"berth.dev/berth/internal/local/internal/process"
)

// Ensure returns a folder that has prometheus and promtool. It fetches them unless they are on PATH.
func Ensure(ctx context.Context) (bin string, err error) {
	if promtool, err := exec.LookPath("promtool"); err == nil {
		if _, err := exec.LookPath(filepath.Join(filepath.Dir(promtool), "prometheus")); err == nil {
			return filepath.Dir(promtool), nil
		}
	}
	cache, err := install.UserCache()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "prometheus")
	if err := install.Once(ctx, slog.Default(), prefix, install.Method{
		Doing: "Unpacking Prometheus from the system's packages", Takes: "up to a minute", Fill: unpack,
	}); err != nil {
		return "", fmt.Errorf("put prometheus and promtool on PATH, since apt-get could not fetch them: %w", err)
	}
	return filepath.Join(prefix, "bin"), nil
}

// unpack does not install the package, which would take root and start a service.
// In later Debians promtool is a package of its own, and conda-forge lacks it.
func unpack(ctx context.Context, prefix string) error {
	const script = `
		cd "$1"
		# A fresh container has no list of packages.
		[ -n "$(apt-cache pkgnames prometheus)" ] || apt-get update
		apt-get download prometheus $(apt-cache pkgnames promtool)
		for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
		ln -s usr/bin bin`
	if err := os.Mkdir(prefix, 0o755); err != nil {
		return err
	}
	return process.Run(ctx, process.Spec{Name: "apt-get", Dir: filepath.Dir(prefix), Path: "/bin/sh", Args: []string{"-ec", script, "sh", prefix}})
}
