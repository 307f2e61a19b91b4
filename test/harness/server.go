package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	"berth.dev/berth/internal/testkit"
)

// Token is the admin token of every server that the harness starts.
const Token = "a-token-for-tests"

// SecretKey encrypts the secrets of every server that the harness starts.
const SecretKey = "YSBrZXkgZm9yIHRlc3RzLCBhbmQgbm90aGluZyBlbHNlLg==\n"

// Server is a berthd server process, and a client of it.
type Server struct {
	*Process
	API *client.Client
	// REST is a URL and GRPC an address.
	REST, GRPC string
}

// StartServer runs berthd server on a database, on ports of its own.
func StartServer(tb testing.TB, berthd, database string, flags ...string) *Server {
	tb.Helper()
	// As a variable, which a release from before secrets ignores.
	env := append(os.Environ(), "BERTH_SECRET_KEY_FILE="+File(tb, SecretKey))
	process := StartWithEnv(tb, env, berthd, append([]string{
		"server", "--database-url", database,
		"--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0", "--admin-token-file", File(tb, Token+"\n"),
	}, flags...)...)
	addresses := process.Await(`"rest":"(.+?)","grpc":"(.+?)"`)
	return &Server{Process: process, API: Dial(tb, addresses[1]), REST: "http://" + addresses[0], GRPC: addresses[1]}
}

// Dial returns a client with the admin token, for as long as the test lasts.
func Dial(tb testing.TB, address string) *client.Client {
	c, err := client.New(client.Config{Server: address, Token: Token})
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = c.Close() })
	return c
}

// Call makes a REST call with the admin token.
func (s *Server) Call(method, path, body string, headers ...string) testkit.Response {
	s.tb.Helper()
	return testkit.Call(s.tb, method, s.REST+path, body, append(headers, "Authorization", "Bearer "+Token)...)
}

// File returns the path of a temporary file with the given content.
func File(tb testing.TB, content string) string {
	path := filepath.Join(tb.TempDir(), "file")
	require.NoError(tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}
