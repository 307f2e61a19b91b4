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
	"berth.dev/berth/internal/local/prometheus"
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
		bin, err := prometheus.Ensure(ctx)
		if err != nil {
			log.Fatal(err)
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
