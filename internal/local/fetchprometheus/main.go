// Command fetchprometheus prints a folder that has prometheus and promtool: one on
// PATH, or else one that it fills in the user's cache.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
	"berth.dev/berth/internal/local/internal/process"
)

func main() {
	bin, err := ensure(context.Background())
	if err != nil {
		log.Fatalf("put prometheus and promtool on PATH, since apt-get could not fetch them: %v", err)
	}
	fmt.Println(bin)
}

func ensure(ctx context.Context) (bin string, err error) {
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
	return filepath.Join(prefix, "bin"), install.Once(ctx, slog.Default(), prefix, install.Method{
		Doing: "Unpacking Prometheus from the system's packages", Takes: "up to a minute", Fill: unpack,
	})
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
