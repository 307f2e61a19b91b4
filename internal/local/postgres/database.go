package postgres

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

const superuser = "postgres"

// CREATE DATABASE has no IF NOT EXISTS, so callers take turns to look and create.
const ensureDatabaseScript = `
SELECT pg_advisory_lock(hashtext(:'name'));
SELECT format('CREATE DATABASE %I', :'name')
WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'name') \gexec
`

// URL returns the superuser's connection string for a database, password included.
func (s *Server) URL(database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, s.password),
		Host:     s.address(),
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

func (s *Server) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

// EnsureDatabase creates a database unless it exists.
func (s *Server) EnsureDatabase(ctx context.Context, name string) error {
	psql := exec.CommandContext(ctx, s.programs.path("psql"),
		"--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", "--set", "name="+name,
		"--host", s.host, "--port", strconv.Itoa(s.port), "--username", superuser,
	)
	// Other users can read a command line, but not an environment.
	psql.Env = append(environment(), "PGPASSWORD="+s.password)
	psql.Stdin = strings.NewReader(ensureDatabaseScript)
	if output, err := psql.CombinedOutput(); err != nil {
		return fmt.Errorf("create database %q: %w: %s", name, err, bytes.TrimSpace(output))
	}
	return nil
}

// environment is ours without the PG variables, which are meant for some other server.
// Its locale keeps messages in English, and Postgres on macOS will not start without one.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PG") })
	return append(env, "LC_ALL=C")
}
