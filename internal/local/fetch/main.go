// Command fetch installs programs in the user's cache, unless they are on PATH.
// Run it from the root of the checkout.
//
//	fetch             installs Kubernetes, whose build from source outlasts a test's time limit
//	fetch helm        prints the path of Helm
//	fetch prometheus  prints a folder that has prometheus and promtool
//	fetch tofu        prints the path of OpenTofu
//	fetch traefik     prints the path of Traefik
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"berth.dev/berth/internal/local/internal/install"
	"berth.dev/berth/internal/local/internal/kubebin"
	"berth.dev/berth/internal/local/internal/process"
)

func main() {
	switch ctx := context.Background(); strings.Join(os.Args[1:], " ") {
	case "":
		if _, err := kubebin.Ensure(ctx, slog.Default()); err != nil {
			log.Fatal(err)
		}
	case "helm":
		helm, err := ensureHelm(ctx)
		if err != nil {
			log.Fatalf("get Helm, or put it on PATH: %v", err)
		}
		fmt.Println(helm)
	case "prometheus":
		bin, err := ensurePrometheus(ctx)
		if err != nil {
			log.Fatalf("put prometheus and promtool on PATH, since apt-get could not fetch them: %v", err)
		}
		fmt.Println(bin)
	case "tofu":
		tofu, err := ensureTofu(ctx)
		if err != nil {
			log.Fatalf("get OpenTofu, or put tofu on PATH: %v", err)
		}
		fmt.Println(tofu)
	case "traefik":
		traefik, err := install.Traefik(ctx)
		if err != nil {
			log.Fatalf("get Traefik, or put it on PATH: %v", err)
		}
		fmt.Println(traefik)
	default:
		log.Fatal("usage: fetch [helm|prometheus|tofu|traefik]")
	}
}

func ensureHelm(ctx context.Context) (string, error) {
	if helm, err := exec.LookPath("helm"); err == nil {
		return helm, nil
	}
	cache, err := install.UserCache()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "helm-4")
	helm := filepath.Join(prefix, "bin", "helm")
	if conda, err := install.FromCondaForge("kubernetes-helm=4"); err == nil {
		if err = install.Once(ctx, slog.Default(), prefix, conda); err == nil {
			return helm, nil
		}
		slog.Info("Could not install Helm from conda-forge, so building it instead", "error", err)
	}
	return helm, install.Once(ctx, slog.Default(), prefix, install.Method{
		Doing: "Building Helm from its Go module", Takes: "a few minutes, this once", Fill: buildHelm,
	})
}

func buildHelm(ctx context.Context, prefix string) error {
	module, err := filepath.Abs("internal/local/helm")
	if err != nil {
		return err
	}
	return install.BuildTools(ctx, module, prefix, "-s -w")
}

func ensurePrometheus(ctx context.Context) (bin string, err error) {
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
		Doing: "Unpacking Prometheus from the system's packages", Takes: "up to a minute", Fill: unpackPrometheus,
	})
}

// unpackPrometheus does not install the package, which would take root and start a service.
// In later Debians promtool is a package of its own, and conda-forge lacks it.
func unpackPrometheus(ctx context.Context, prefix string) error {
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
