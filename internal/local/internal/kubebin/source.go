package kubebin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"berth.dev/berth/internal/local/internal/install"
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

var fromSource = install.Method{
	Doing: "Building Kubernetes " + sourceVersion + " from Go modules",
	Takes: "about 8 minutes on two cores, this once",
	Fill:  build,
}

func build(ctx context.Context, prefix string) error {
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
	return install.BuildTools(ctx, prefix, prefix, ldflags)
}
