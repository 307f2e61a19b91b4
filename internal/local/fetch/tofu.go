package main

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
)

// tofuVersion is the first that has write-only attributes.
const tofuVersion = "1.11"

func ensureTofu(ctx context.Context) (string, error) {
	if tofu, err := exec.LookPath("tofu"); err == nil {
		return tofu, nil
	}
	cache, cacheErr := install.UserCache()
	conda, condaErr := install.FromCondaForge("opentofu=" + tofuVersion)
	if err := errors.Join(cacheErr, condaErr); err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "opentofu-"+tofuVersion)
	return filepath.Join(prefix, "bin", "tofu"), install.Once(ctx, slog.Default(), prefix, conda)
}
