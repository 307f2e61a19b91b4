package deploy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

// This follows docs/install.md.
func TestOneServerRunsAppsInTwoClustersOverTLS(t *testing.T) {
	t.Parallel()
	home, away := newSite(t), newSite(t)
	certificate := newCertificate(t, "127.0.0.1")
	home.system.Secret("berth-database", map[string]string{"url": postgrestest.NewDatabase(t)})
	home.system.Secret("berth-admin-token", map[string]string{"token": harness.Token})
	home.system.Secret("berth-tls", certificate)
	home.system.Install("berth-server", `
component: server
server:
  database: {secret: berth-database}
  adminToken: {secret: berth-admin-token}
  tlsSecret: berth-tls
  corsOrigins: ["https://portal.example.com", "https://admin.example.com"]
  rateLimit: 1000
  maxStreams: 100
  webhookAllowedNetworks: [127.0.0.0/8, "::1/128"]
  historyRetention: 720h
  shutdownDelaySeconds: 1
  oidc:
    issuers:
      - name: ci
        url: http://127.0.0.1:1
        audience: berth
        rules: [{claims: {repository: acme/shop}, grants: [{role: deployer, environment: home}]}]`)
	require.Empty(t, home.kubectl("get", "crds", "-o", "name"))
	server := home.system.Run(program("berthd"), "berth-server").AwaitProbes()
	require.Equal(t, http.StatusOK, testkit.Call(t, http.MethodGet, "http://"+server.Addresses["metrics"]+"/metrics", "").Code)
	require.Equal(t, "8080 9090", home.kubectl("-n", "berth-system", "get", "endpointslices", "-l", "kubernetes.io/service-name=berth-server",
		"-o", `go-template={{range .items}}{{range .ports}}{{if eq .name "rest"}}{{.port}}{{end}}{{end}} {{range .ports}}{{if eq .name "grpc"}}{{.port}}{{end}}{{end}}{{end}}`))

	berth := func(script string, args ...string) string {
		return shell(t, t.TempDir(), fmt.Sprintf("export PATH=%q:$PATH BERTH_CONFIG=none BERTH_SERVER=%s BERTH_CA_FILE=%q BERTH_TOKEN_FILE=%q\n%s",
			programs, server.Addresses["grpc"], harness.File(t, certificate["tls.crt"]), harness.File(t, harness.Token), script), args...)
	}

	// One may serve and create any namespace, and the other has just one.
	away.kubectl("create", "namespace", "away")
	for id, join := range map[string]struct {
		*site
		namespaces []string
	}{"home": {home, nil}, "away": {away, []string{"away"}}} {
		berth(`berth cluster create "$1"`, id)
		join.system.Secret("berth-token", map[string]string{"token": berth(`berth token create "$1" --grant "reconciler:$1" 2>/dev/null`, id)})
		join.system.Secret("berth-ca", map[string]string{"ca.crt": certificate["tls.crt"]})
		join.system.Install("berth", fmt.Sprintf(`
component: reconciler
reconciler: {server: %q, cluster: %s, token: {secret: berth-token}, ca: {secret: berth-ca}, namespaces: [%s]}`,
			server.Addresses["grpc"], id, strings.Join(join.namespaces, ",")))
		join.system.Run(program("berthd"), "berth").AwaitProbes()

		berth(`berth environment create "$1" --cluster "$1"
			echo '{"name": "web", "spec": {"image": "nginx:1.27"}}' | berth apply -e "$1" -f - --wait --timeout 80s`, id)
		require.Len(t, join.runningPods(id), 2)
	}
	require.Empty(t, home.runningPods("away"))
	require.Empty(t, away.runningPods("home"))
}
