package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

func parsePlatforms(names []string) (platforms []platform, err error) {
	if len(names) == 0 {
		return nil, errors.New("PLATFORMS is empty; name at least one, such as linux/amd64")
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		system, arch, _ := strings.Cut(name, "/")
		if !slices.Contains([]string{"linux", "darwin", "windows"}, system) || arch == "" {
			return nil, fmt.Errorf("PLATFORMS has %q; each must be linux, darwin or windows and an architecture, such as linux/amd64", name)
		}
		platforms = append(platforms, platform{system, arch})
	}
	return platforms, nil
}

func (r *release) programsOf(p platform) string { return filepath.Join(r.work, p.os+"_"+p.arch) }

func (r *release) build(ctx context.Context, p platform) error {
	linkFlags := "-s -w -X berth.dev/berth/internal/version.release=" + r.version
	build := exec.CommandContext(ctx, "go", "build", "-o", r.programsOf(p)+string(filepath.Separator), "-ldflags", linkFlags)
	build.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0") // The image has no C library.
	if !r.quick {
		build.Args = append(build.Args, "-trimpath") // The bytes must not depend on where the checkout is.
	}
	build.Args = append(build.Args, "./cmd/berth")
	if p.os != "windows" {
		build.Args = append(build.Args, "./cmd/berthd")
	}
	return run(build)
}
