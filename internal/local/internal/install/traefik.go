package install

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"path/filepath"
)

const traefikVersion = "3.7"

// Traefik returns the path of the proxy that the tests use, and installs it unless it is on PATH.
func Traefik(ctx context.Context) (path string, err error) {
	if path, err := exec.LookPath("traefik"); err == nil {
		return path, nil
	}
	cache, cacheErr := UserCache()
	conda, condaErr := FromCondaForge("traefik=" + traefikVersion)
	if err := errors.Join(cacheErr, condaErr); err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "traefik-"+traefikVersion)
	return filepath.Join(prefix, "bin", "traefik"), Once(ctx, slog.Default(), prefix, conda)
}
