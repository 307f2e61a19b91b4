//go:build web

// Package web_test tests the ways in that need more than Go: the console in
// Chromium, the TypeScript SDK and grpcurl. Run it with make test-web.
package web_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/issuer"
	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/harness/metrics"
)

const staffIssuer = `
issuers:
  - name: staff
    url: URL
    audience: berth
    clientSecret: public
    clientId: berth-login
    rules:
      - groups: [shop]
        grants: [{role: deployer, environment: dev}]
`

// stack is berth-dev, and beside it a server on the same database that asks for tokens.
type stack struct {
	// bin holds the programs.
	bin string
	// open and guarded are the URLs of the two, and grpc the address of the second.
	open, guarded, grpc string
}

func TestMain(m *testing.M) { os.Exit(postgrestest.Run(m)) }

func TestWaysIn(t *testing.T) {
	s := start(t)
	t.Run("grpcurl", s.testGrpcurl)
	t.Run("Playwright", func(t *testing.T) {
		playwright := exec.CommandContext(t.Context(), "../../node_modules/.bin/playwright", append([]string{"test"}, strings.Fields(os.Getenv("PLAYWRIGHT_ARGS"))...)...)
		lone := harness.StartServer(t, filepath.Join(s.bin, "berthd"), postgrestest.NewDatabase(t))
		playwright.Env = append(os.Environ(), "OPEN_URL="+s.open, "GUARDED_URL="+s.guarded, "LONE_URL="+lone.REST, "ADMIN_TOKEN="+harness.Token)
		playwright.Stdout, playwright.Stderr = os.Stdout, os.Stderr
		require.NoError(t, playwright.Run())
	})
}

func start(t *testing.T) stack {
	// Not t.TempDir: as root, Postgres runs as another user, who must reach the folder.
	dir, err := os.MkdirTemp("", "berth-web")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, harness.Build(dir, "../../cmd/..."))
	s := stack{bin: dir}
	anyPorts := []string{"--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"}

	dev := harness.Start(t, filepath.Join(dir, "berth-dev"), append(anyPorts,
		"--data-dir", filepath.Join(dir, "data"), "--prometheus-url", metrics.Start(t, metrics.Config{Host: "127.0.0.1"}))...)
	s.open = dev.Await(`REST +(\S+)\n`)[0]
	database, err := os.ReadFile(filepath.Join(dir, "data", "database-url"))
	require.NoError(t, err)

	staff := issuer.New(t)
	staff.ActAs(issuer.Provider{Scopes: []string{"openid", "email", "groups"}, ClientSecret: "public"})
	staff.SignInAs(issuer.Claims{"email": "ada@example.com", "email_verified": true, "groups": []string{"shop"}})
	issuers := strings.Replace(staffIssuer, "URL", staff.URL, 1)
	server := harness.Start(t, filepath.Join(dir, "berthd"), append([]string{
		"server", "--database-url", strings.TrimSpace(string(database)),
		"--secret-key-file", filepath.Join(dir, "data", "secret-key"),
		"--admin-token-file", harness.File(t, harness.Token), "--oidc-config", harness.File(t, issuers),
	}, anyPorts...)...)
	addresses := server.Await(`"rest":"(.+?)","grpc":"(.+?)"`)
	s.guarded, s.grpc = "http://"+addresses[0], addresses[1]
	return s
}

// run runs a program with more variables, and returns all that it printed.
func run(t *testing.T, env []string, program string, args ...string) (string, error) {
	command := exec.CommandContext(testkit.Context(t), program, args...)
	command.Env = append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	return string(output), err
}
