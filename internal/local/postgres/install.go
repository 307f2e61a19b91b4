package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
	"berth.dev/berth/internal/local/internal/process"
)

func findOrInstall(ctx context.Context, log *slog.Logger, runAs account, major int) (installation, error) {
	if found, ok := find(ctx, runAs, major); ok {
		return found, nil
	}
	dir, err := installDir(runAs)
	if err == nil && !runAs.isCurrentUser() {
		err = createSharedDir()
	}
	if err != nil {
		return installation{}, errors.Join(errNotInstalled(major), err)
	}

	failures := []error{errNotInstalled(major)}
	for _, installer := range []func(context.Context, *slog.Logger, string, int) error{installFromConda, installFromSystem} {
		if ctx.Err() != nil {
			return installation{}, ctx.Err()
		}
		failures = append(failures, installer(ctx, log, dir, major))
		if found, ok := find(ctx, runAs, major); ok {
			return found, nil
		}
	}
	return installation{}, errors.Join(failures...)
}

func errNotInstalled(major int) error {
	if major == anyVersion {
		return errors.New("found no usable Postgres: install it with `sudo apt-get install postgresql` " +
			"or `brew install postgresql@17`, or put its programs on PATH")
	}
	return fmt.Errorf("the data was written by Postgres %d, which was not found: "+
		"install that version, or remove the data folder to start afresh", major)
}

// installDir is a cache that the account can run programs from.
func installDir(runAs account) (string, error) {
	if runAs.isCurrentUser() {
		return install.UserCache()
	}
	return sharedDir, nil
}

func installFromConda(ctx context.Context, log *slog.Logger, dir string, major int) error {
	pkg, name := "postgresql", "postgresql"
	if major != anyVersion {
		pkg, name = fmt.Sprintf("%s=%d", pkg, major), fmt.Sprintf("%s-%d", name, major)
	}
	method, err := install.FromCondaForge(pkg)
	if err != nil {
		return err
	}
	return install.Once(ctx, log, filepath.Join(dir, name), method)
}

// systemInstallers are the package managers to try, in order.
var systemInstallers = []struct {
	manager, script string
	needsRoot       bool
}{
	{"apt-get", "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y postgresql", true},
	{"dnf", "dnf install -y postgresql-server", true},
	{"apk", "apk add postgresql", true},
	{"brew", "brew install postgresql@17", false},
}

func installFromSystem(ctx context.Context, log *slog.Logger, dir string, major int) error {
	if major != anyVersion {
		return nil // a package manager offers its own version, not the one that the data needs
	}
	for _, installer := range systemInstallers {
		if _, err := exec.LookPath(installer.manager); err != nil {
			continue
		}
		command := []string{"/bin/sh", "-c", installer.script}
		if installer.needsRoot && os.Geteuid() != 0 {
			command = append([]string{"sudo", "--non-interactive"}, command...)
		}
		// The programs land elsewhere; going through Once makes concurrent callers take turns.
		return install.Once(ctx, log, filepath.Join(dir, "system-postgresql"), install.Method{
			Doing: "Installing Postgres with " + installer.manager,
			Takes: "a minute or two",
			Fill: func(ctx context.Context, prefix string) error {
				return process.Run(ctx, process.Spec{
					Name: installer.manager, Dir: filepath.Dir(prefix), Path: command[0], Args: command[1:],
				})
			},
		})
	}
	return errors.New("found no package manager to install it with")
}
