package server_test

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/server"
)

func TestEveryCallNeedsTheToken(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	for _, header := range []string{"", "Bearer wrong", "secret", "Basic secret", "Bearer é"} {
		for _, path := range []string{apps, apps + ":watch", "/v1/clusters"} {
			response := a.call(http.MethodGet, path, "", "Authorization", header)
			response.Failed(t, http.StatusUnauthorized, "UNAUTHENTICATED")
			require.Equal(t, "Bearer", response.Header.Get("WWW-Authenticate"))
		}
	}
	a.call(http.MethodPut, web, nginx, "Authorization", "bearer secret").App(t)

	stream, err := dial(t, client.Config{Server: a.grpc}).Sync(t.Context())
	require.NoError(t, err)
	_, err = stream.Recv()
	require.Equal(t, pb.Failure_UNAUTHENTICATED, client.Reason(err))
}

func TestHealthAndReflectionNeedNoToken(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	require.Equal(t, http.StatusOK, a.get("/healthz").Code)
	require.Equal(t, http.StatusOK, a.get("/readyz").Code)

	conn, err := grpc.NewClient(a.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	health, err := healthpb.NewHealthClient(conn).Check(t.Context(), &healthpb.HealthCheckRequest{Service: "berth.v1.AppServices"})
	require.NoError(t, err)
	require.Equal(t, healthpb.HealthCheckResponse_SERVING, health.GetStatus())

	stream, err := reflectionpb.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, stream.Send(&reflectionpb.ServerReflectionRequest{
		MessageRequest: &reflectionpb.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: "berth.v1.AppServices"},
	}))
	files, err := stream.Recv()
	require.NoError(t, err)
	require.NotEmpty(t, files.GetFileDescriptorResponse().GetFileDescriptorProto())
}

func TestWebPagesCannotUseAServerThatAsksForNoToken(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.call(http.MethodPost, apps+"?appServiceId=web", nginx, "Sec-Fetch-Site", "cross-site").Failed(t, http.StatusForbidden, "PERMISSION_DENIED")
	a.call(http.MethodGet, apps, "", "Host", "rebound.example").Failed(t, http.StatusForbidden, "PERMISSION_DENIED")
}

// public is a loopback listener that claims to be on every interface.
type public struct{ net.Listener }

func (public) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 9090} }

func TestAnOpenServerIsRefused(t *testing.T) {
	t.Parallel()
	for advice, config := range map[string]server.Config{
		"set either":        {},
		"loopback only":     {NoAuth: true, AllowPlaintext: true},
		"--allow-plaintext": {AdminToken: "secret"},
	} {
		config.REST, config.GRPC = listen(t), public{listen(t)}
		require.ErrorContains(t, server.Serve(t.Context(), config), advice)
	}
}
