// Package kubebin finds or installs the programs of the Kubernetes control plane.
package kubebin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
)

// The programs of the control plane.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
)

// CondaVersion is the release that is installed from conda-forge.
const CondaVersion = "1.34"

// Paths tells where each program is.
type Paths map[string]string

// Ensure finds the programs on PATH or in the user's cache. Failing that it
// installs them from conda-forge, or as a last resort builds them.
func Ensure(ctx context.Context, log *slog.Logger) (Paths, error) {
	if paths, err := lookIn(""); err == nil {
		return paths, nil
	}
	cache, err := install.UserCache()
	if err != nil {
		return nil, err
	}
	packaged := filepath.Join(cache, "kubernetes-"+CondaVersion)
	built := filepath.Join(cache, "kubernetes-"+sourceVersion)
	for _, prefix := range []string{packaged, built} {
		if paths, err := lookIn(filepath.Join(prefix, "bin")); err == nil {
			return paths, nil
		}
	}

	if conda, err := install.FromCondaForge("kubernetes-server=" + CondaVersion); err == nil {
		paths, err := installInto(ctx, log, packaged, conda)
		if err == nil || ctx.Err() != nil {
			return paths, err
		}
		log.Info("Could not install Kubernetes from conda-forge, so building it instead", "error", err)
	}
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("install Go or micromamba, or put %s, %s and %s on PATH: %w",
			APIServer, ControllerManager, Scheduler, err)
	}
	return installInto(ctx, log, built, fromSource)
}

func installInto(ctx context.Context, log *slog.Logger, prefix string, method install.Method) (Paths, error) {
	if err := install.Once(ctx, log, prefix, method); err != nil {
		return nil, err
	}
	paths, err := lookIn(filepath.Join(prefix, "bin"))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged; remove it to install again: %w", prefix, err)
	}
	return paths, nil
}

// lookIn looks for all the programs in dir, or on PATH if dir is empty.
func lookIn(dir string) (paths Paths, err error) {
	paths = Paths{}
	for _, program := range []string{APIServer, ControllerManager, Scheduler} {
		path, missing := exec.LookPath(filepath.Join(dir, program))
		paths[program], err = path, errors.Join(err, missing)
	}
	return paths, err
}
