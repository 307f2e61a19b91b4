package postgres_test

import (
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/local/postgres"
)

func TestDataSurvivesARestart(t *testing.T) {
	t.Parallel()
	const database = `it's "odd"`
	dir := t.TempDir()
	first := start(t, dir)
	require.NoError(t, first.EnsureDatabase(t.Context(), database))
	query(t, first.URL(database), "CREATE TABLE kept AS SELECT 42")
	require.NoError(t, first.Stop())
	<-first.Done()
	require.ErrorContains(t, first.Err(), "database system is shut down")

	second := start(t, dir)
	require.NoError(t, second.EnsureDatabase(t.Context(), database))
	require.Equal(t, first.URL(database), second.URL(database))
	require.Equal(t, "42", query(t, second.URL(database), "TABLE kept"))
	require.Equal(t, "on|300|UTF8", query(t, second.URL(database),
		"SELECT current_setting('fsync'), current_setting('max_connections'), current_setting('server_encoding')"))
}

func TestMovesOffATakenPort(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := start(t, dir)
	require.NoError(t, first.Stop())
	address, err := url.Parse(first.URL("postgres"))
	require.NoError(t, err)
	squatter, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address.Host)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, squatter.Close()) })

	require.Equal(t, "1", query(t, start(t, dir).URL("postgres"), "SELECT 1"))
}

func TestRefusesAFolderInUse(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := start(t, dir)

	_, err := postgres.Start(t.Context(), postgres.Config{Dir: dir})
	require.ErrorContains(t, err, "in use by another run")
	require.Equal(t, "1", query(t, server.URL("postgres"), "SELECT 1"))
}

func TestLeavesAPrivateFolderPrivateAndNothingAfterDestroy(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o700))
	server := start(t, dir)
	info, err := os.Stat(dir)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())

	data := query(t, server.URL("postgres"), "SHOW data_directory")
	require.NoError(t, server.Destroy())
	require.NoDirExists(t, filepath.Dir(data))
	require.NoDirExists(t, dir)
}

func TestAFailedStartQuotesTheLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := start(t, dir)
	settings := query(t, server.URL("postgres"), "SHOW config_file")
	require.NoError(t, server.Stop())
	require.NoError(t, os.WriteFile(settings, []byte("no_such_setting = 1\n"), 0o600))

	_, err := postgres.Start(t.Context(), postgres.Config{Dir: dir})
	require.ErrorContains(t, err, "no_such_setting")
}

func start(t *testing.T, dir string) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), postgres.Config{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Destroy()) })
	return server
}

func query(t *testing.T, databaseURL, sql string) string {
	t.Helper()
	psql, err := postgres.Tool("psql")
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), psql, "-XAtc", sql, databaseURL).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return strings.TrimSpace(string(output))
}
