package deploy

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"berth.dev/berth/client"
	"berth.dev/berth/deploy/local/postgres/postgrestest"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func clusterToken(t *testing.T, api *client.Client, cluster string) string {
	token, err := api.CreateToken(t.Context(), &pb.CreateTokenRequest{Token: &pb.Token{
		DisplayName: cluster, Grants: []*pb.Grant{{Role: "reconciler", Cluster: cluster}},
	}})
	require.NoError(t, err)
	return token.GetSecret()
}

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

	roots, err := cert.NewPoolFromBytes([]byte(certificate["tls.crt"]))
	require.NoError(t, err)
	api, err := client.New(client.Config{Server: server.Addresses["grpc"], Token: harness.Token, TLS: &tls.Config{RootCAs: roots}})
	require.NoError(t, err)
	defer api.Close()

	// One may serve and create any namespace, and the other has just one.
	away.kubectl("create", "namespace", "away")
	for id, join := range map[string]struct {
		*site
		namespaces []string
	}{"home": {home, nil}, "away": {away, []string{"away"}}} {
		_, err = api.CreateCluster(t.Context(), &pb.CreateClusterRequest{ClusterId: id, Cluster: new(pb.Cluster)})
		require.NoError(t, err)
		join.system.Secret("berth-token", map[string]string{"token": clusterToken(t, api, id)})
		join.system.Secret("berth-ca", map[string]string{"ca.crt": certificate["tls.crt"]})
		join.system.Install("berth", fmt.Sprintf(`
component: reconciler
reconciler: {server: %q, cluster: %s, token: {secret: berth-token}, ca: {secret: berth-ca}, namespaces: [%s]}`,
			server.Addresses["grpc"], id, strings.Join(join.namespaces, ",")))
		join.system.Run(program("berthd"), "berth").AwaitProbes()

		_, err = api.CreateEnvironment(t.Context(), &pb.CreateEnvironmentRequest{EnvironmentId: id, Environment: &pb.Environment{Cluster: id}})
		require.NoError(t, err)
		_, err = api.CreateAppService(t.Context(), &pb.CreateAppServiceRequest{Environment: id, AppServiceId: "web", AppService: testkit.App(t, `{"spec": {"image": "nginx"}}`)})
		require.NoError(t, err)
		waited, err := api.WaitAppService(t.Context(), &pb.WaitAppServiceRequest{Environment: id, AppServiceId: "web"})
		require.NoError(t, err)
		require.Equal(t, pb.WaitAppServiceResponse_READY, waited.GetOutcome(), "%v", waited)
		require.Len(t, join.runningPods(id), 2)
	}
	require.Empty(t, home.runningPods("away"))
	require.Empty(t, away.runningPods("home"))
}
