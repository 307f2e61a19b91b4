package postgrestest_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/local/postgres"
	"berth.dev/berth/internal/local/postgres/postgrestest"
)

func TestMain(m *testing.M) { os.Exit(postgrestest.Run(m)) }

func TestEachDatabaseStartsEmpty(t *testing.T) {
	psql, err := postgres.Tool("psql")
	require.NoError(t, err)
	for range 2 {
		output, err := exec.CommandContext(t.Context(), psql, "-Xc", "CREATE TABLE t ()", postgrestest.NewDatabase(t)).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}
