package install

import (
	"context"
	"errors"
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
