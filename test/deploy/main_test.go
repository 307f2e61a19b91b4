// Package deploy tests how Berth is shipped: the chart with real Helm on a real control
// plane, the plain manifests, the alerts and the dashboard, and what make dist writes.
// Run it with make test-deploy.
package deploy

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/harness/chart"
)

const checkout = "../.."

var programs string

func TestMain(m *testing.M) {
	if os.Getenv(chart.HelmVariable) == "" {
		log.Print("These tests need Helm, Prometheus and a release, so they run in make test-deploy.")
		return
	}
	// A CRD is one to a cluster, so most tests have a control plane of their own.
	_ = flag.Set("test.parallel", "2")
	ctrllog.SetLogger(logr.Discard())
	code, err := run(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if programs, err = os.MkdirTemp("", "berth-deploy"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(programs)
	if err := harness.Build(programs, checkout+"/cmd/berthd", checkout+"/cmd/berth", "../e2e/kubectl"); err != nil {
		return 0, err
	}
	return postgrestest.Run(m), nil
}

func program(name string) string { return filepath.Join(programs, name) }

// shell runs a script in dir, which must succeed. The arguments are its $1, $2 and so on.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return string(output)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}
