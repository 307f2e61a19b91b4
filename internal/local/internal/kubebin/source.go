package kubebin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
	"berth.dev/berth/internal/local/internal/process"
)

// The release that the side module requires.
const (
	sourceMinor   = "37"
	sourceVersion = "1." + sourceMinor + ".2"
)

// The side module is embedded so that it can be built far from a checkout.
// These are copies because embedding does not reach into another module.
//
//go:generate cp ../../kubernetes/go.mod kubernetes.mod
//go:generate cp ../../kubernetes/go.sum kubernetes.sum
var (
	//go:embed kubernetes.mod
	goMod []byte
	//go:embed kubernetes.sum
	goSum []byte
)

func fromSource() (install.Method, error) {
	goTool, err := exec.LookPath("go")
	if err != nil {
		return install.Method{}, err
	}
	return install.Method{
		Doing: "Building Kubernetes " + sourceVersion + " from Go modules",
		Takes: "about 8 minutes on two cores, this once",
		Fill:  func(ctx context.Context, prefix string) error { return build(ctx, goTool, prefix) },
	}, nil
}

func build(ctx context.Context, goTool, prefix string) error {
	if err := errors.Join(
		os.Mkdir(prefix, 0o755),
		os.WriteFile(filepath.Join(prefix, "go.mod"), goMod, 0o644),
		os.WriteFile(filepath.Join(prefix, "go.sum"), goSum, 0o644),
	); err != nil {
		return err
	}
	// The programs derive their feature set from this stamp, and clients read it from /version.
	ldflags := fmt.Sprintf("-s -w -X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s",
		"k8s.io/component-base/version", sourceVersion, sourceMinor)
	return process.Run(ctx, process.Spec{
		Name: "go-build",
		Dir:  filepath.Dir(prefix),
		Path: goTool,
		Args: []string{"build", "-C", prefix, "-buildvcs=false", "-ldflags", ldflags, "-o", "bin/", "tool"},
		// Settings meant for the user's own build, such as -race, must not leak into this one.
		Env: append(os.Environ(), "GOWORK=off", "GOFLAGS=-mod=readonly", "GOOS=", "GOARCH="),
	})
}
