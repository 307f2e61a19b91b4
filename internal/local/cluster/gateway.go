package cluster

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// GatewayCRDs returns the standard CRDs of the Gateway API, in the version that go.mod names. It needs the checkout.
func GatewayCRDs(ctx context.Context) (crds [][]byte, err error) {
	module, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output()
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "config/crd/standard/*.yaml"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		// One file is an admission policy that guards upgrades.
		if strings.Contains(filepath.Base(path), "_vap_") {
			continue
		}
		crd, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		crds = append(crds, crd)
	}
	return crds, nil
}
