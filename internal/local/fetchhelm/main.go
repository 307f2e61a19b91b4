// Command fetchhelm prints the path of Helm: the one on PATH, or else one that it
// installs in the user's cache. Run it from the root of the checkout.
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

const sideModule = "internal/local/helm"

func main() {
	helm, err := ensure(context.Background())
	if err != nil {
		log.Fatalf("get Helm, or put it on PATH: %v", err)
	}
	fmt.Println(helm)
}

func ensure(ctx context.Context) (string, error) {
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
		Doing: "Building Helm from its Go module", Takes: "a few minutes, this once", Fill: build,
	})
}

func build(ctx context.Context, prefix string) error {
	module, err := filepath.Abs(sideModule)
	if err != nil {
		return err
	}
	goTool, err := exec.LookPath("go")
	if err != nil {
		return err
	}
	return process.Run(ctx, process.Spec{
		Name: "go-build",
		Dir:  filepath.Dir(prefix),
		Path: goTool,
		Args: []string{"build", "-C", module, "-buildvcs=false", "-ldflags", "-s -w", "-o", filepath.Join(prefix, "bin") + "/", "tool"},
		// Settings meant for the user's own build, such as -race, must not leak into this one.
		Env: append(os.Environ(), "GOWORK=off", "GOFLAGS=-mod=readonly", "GOOS=", "GOARCH="),
	})
}
