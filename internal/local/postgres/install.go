package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
)

// Ensure installs Postgres unless it is there, for a caller that will have no network when it calls [Start].
func Ensure(ctx context.Context, log *slog.Logger) error {
	runAs, err := serverAccount()
	if err != nil {
		return err
	}
	_, err = findOrInstall(ctx, log, runAs, anyVersion)
	return err
}

// findOrInstall installs only into a cache. Changing the system is left to the user.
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

	err = installFromConda(ctx, log, dir, major)
	if found, ok := find(ctx, runAs, major); ok {
		return found, nil
	}
	return installation{}, cmp.Or(ctx.Err(), errors.Join(errNotInstalled(major), err))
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
