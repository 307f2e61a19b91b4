//go:build web

package integrations_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/test/harness"
)

// TestBackstage gives the tests in integrations/backstage/test the packages, a Berth, and a database for the scaffolder.
func TestBackstage(t *testing.T) {
	const project = "../../integrations/backstage"
	for _, name := range []string{"backstage-plugin", "backstage-plugin-backend"} {
		installed := filepath.Join(project, "node_modules/@berth", name)
		require.NoError(t, os.RemoveAll(installed))
		require.NoError(t, os.MkdirAll(installed, 0o755))
		runIn(t, installed, "tar", "-xzf", packed(t, "berth-"+name), "--strip-components", "1")
	}

	tests := exec.CommandContext(t.Context(), "node", "test/run.js")
	tests.Dir, tests.Stdout, tests.Stderr = project, os.Stdout, os.Stderr
	tests.Env = append(os.Environ(),
		"BERTH_URL="+startSite(t).REST, "ADMIN_TOKEN="+harness.Token, "DATABASE_URL="+postgrestest.NewDatabase(t))
	require.NoError(t, tests.Run())
}
