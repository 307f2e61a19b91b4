package install

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/process"
)

// FromCondaForge installs a package, such as "postgresql=17", with a conda client that is already there.
func FromCondaForge(pkg string) (Method, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		client, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		return Method{
			Doing: "Installing " + pkg + " from conda-forge",
			Takes: "up to a minute",
			Fill: func(ctx context.Context, prefix string) error {
				return process.Run(ctx, process.Spec{
					Name: name,
					Dir:  filepath.Dir(prefix),
					Path: client,
					Args: []string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", pkg},
				})
			},
		}, nil
	}
	return Method{}, errors.New("none of micromamba, mamba and conda is on PATH")
}

// BuildTools builds the tools that a Go module lists into prefix's bin. Both paths must be absolute.
func BuildTools(ctx context.Context, module, prefix, ldflags string) error {
	return process.Run(ctx, process.Spec{
		Name: "go-build",
		Dir:  filepath.Dir(prefix),
		Path: "go",
		Args: []string{"build", "-C", module, "-buildvcs=false", "-ldflags", ldflags, "-o", filepath.Join(prefix, "bin") + "/", "tool"},
		// Settings meant for the user's own build, such as -race, must not leak into this one.
		Env: append(os.Environ(), "GOWORK=off", "GOFLAGS=-mod=readonly", "GOOS=", "GOARCH="),
	})
}
