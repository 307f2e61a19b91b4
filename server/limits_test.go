package server_test

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/server"
)

const viewerOfDev = `{"role": "viewer", "environment": "dev"}`

func TestACallerOverItsRateIsRefusedAndOthersAreNot(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret", func(config *server.Config) { config.RateLimit = 1 })
	greedy, modest := a.as(a.issue(viewerOfDev).GetSecret()), a.as(a.issue(viewerOfDev).GetSecret())
	var response testkit.Response
	testkit.Eventually(t, func(c *assert.CollectT) {
		response = greedy.get(apps)
		require.NotEqual(c, http.StatusOK, response.Code)
	})
	response.Failed(t, http.StatusTooManyRequests, "RATE_LIMITED")
	require.Equal(t, "1", response.Header.Get("Retry-After"))
	require.Equal(t, http.StatusOK, modest.get(apps).Code)
	testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, http.StatusOK, greedy.get(apps).Code) })
}

func TestOpenCallsAreLimitedPerCaller(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret", func(config *server.Config) { config.MaxStreams = 1 })
	a.put(web, nginx)
	greedy := a.as(a.issue(viewerOfDev).GetSecret())
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	stream, err := greedy.WatchAppServices(ctx, &pb.WatchAppServicesRequest{Environment: "dev"})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.NoError(t, err)

	for _, path := range []string{apps + ":watch", web + ":wait"} {
		greedy.get(path).Failed(t, http.StatusTooManyRequests, "RATE_LIMITED")
	}
	greedy.get(web).App(t)
	a.watchOne("dev")
	hangUp()
	testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, http.StatusOK, greedy.get(web+":wait?timeout=0s").Code) })
}

func TestCallsBeyondTheServersCapacityAreRefusedNotQueued(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(serve(t, "").database)
	require.NoError(t, err)
	postgres := testkit.NewProxy(t, database.Host)
	database.Host = postgres.Address()
	a := serveOn(t, database.String(), "", func(config *server.Config) { config.MaxInFlight = 1 })
	a.put(web, nginx)
	a.watchOne("dev") // It stays open, and takes no place.
	a.get(web).App(t)

	testkit.Eventually(t, func(c *assert.CollectT) {
		postgres.Freeze("")
		answers := make(chan testkit.Response, 2)
		for range cap(answers) {
			request := testkit.Request(t, http.MethodGet, a.rest+web, "")
			go func() {
				answer, _ := testkit.Do(request)
				answers <- answer
			}()
		}
		first := <-answers
		require.Contains(c, first.Body, "OVERLOADED")
		require.Equal(c, "1", first.Header.Get("Retry-After"))
	})
	postgres.Cut()
	testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, http.StatusOK, a.get(web).Code) })
}

func TestLargeHeadersAreRefused(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.as(strings.Repeat("x", 60<<10)).get(apps).Failed(t, http.StatusUnauthorized, "UNAUTHENTICATED")
	huge := strings.Repeat("x", 100<<10)
	require.Equal(t, http.StatusRequestHeaderFieldsTooLarge, a.call(http.MethodGet, apps, "", "X-Padding", huge).Code)
	_, err := a.GetCaller(metadata.AppendToOutgoingContext(t.Context(), "x-padding", huge), &pb.GetCallerRequest{})
	require.ErrorContains(t, err, "header list size")
	a.get(apps+"?filter="+huge[:3000]).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "filter")
}

func TestARequestThatNeverArrivesIsEnded(t *testing.T) {
	t.Parallel()
	a := serveOn(t, serve(t, "").database, "", func(config *server.Config) { config.BodyTimeout = 100 * time.Millisecond })
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(a.rest, "http://"))
	require.NoError(t, err)
	defer socket.Close()
	_, err = socket.Write([]byte("PUT " + web + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"))
	require.NoError(t, err)
	line, err := bufio.NewReader(socket).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, line, "400")

	conn, err := grpc.NewClient(a.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	for _, method := range []string{pb.AppServices_ApplyAppService_FullMethodName, pb.SyncService_Sync_FullMethodName} {
		stream, err := conn.NewStream(testkit.Context(t), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
		require.NoError(t, err)
		require.Equal(t, codes.Canceled, status.Code(stream.RecvMsg(new(pb.AppService))), method)
	}
}

func TestOnlyListedSitesMayCallFromTheirPages(t *testing.T) {
	t.Parallel()
	const portal = "https://portal.example.com"
	allowed := func(a *api, origin string) string {
		return a.as("").call(http.MethodOptions, web, "", "Origin", origin, "Access-Control-Request-Method", "PATCH",
			"Access-Control-Request-Headers", "authorization,idempotency-key,if-match").Header.Get("Access-Control-Allow-Origin")
	}
	closed := serve(t, "secret")
	require.Empty(t, allowed(closed, portal))
	a := serveOn(t, closed.database, "secret", func(config *server.Config) { config.CORSOrigins = []string{portal} })
	require.Equal(t, portal, allowed(a, portal))
	require.Empty(t, allowed(a, portal+".evil.test"))
	require.Contains(t, a.call(http.MethodPut, web, nginx, "Origin", portal).Header.Get("Access-Control-Expose-Headers"), "Etag")
}

func TestAWrongTokenIsRefusedBeforeTheBodyIsRead(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret", func(config *server.Config) { config.BodyTimeout = time.Hour })
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(a.rest, "http://"))
	require.NoError(t, err)
	defer socket.Close()
	_, err = socket.Write([]byte("PUT " + web + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer wrong\r\nContent-Length: 9000\r\n\r\n"))
	require.NoError(t, err)
	line, err := bufio.NewReader(socket).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, line, "401")

	conn, err := grpc.NewClient(a.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	stream, err := conn.NewStream(testkit.Context(t), &grpc.StreamDesc{ClientStreams: true}, pb.AppServices_ApplyAppService_FullMethodName)
	require.NoError(t, err)
	require.Equal(t, codes.Unauthenticated, status.Code(stream.RecvMsg(new(pb.AppService))))
}

func TestARequestWithVeryManyFaultsGetsAFew(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	for count, most := range map[int]int{20_000: 100, 300_000: 1} {
		env := slices.Repeat([]*pb.EnvVar{{}}, count)
		_, err := a.ApplyAppService(t.Context(), &pb.ApplyAppServiceRequest{
			Environment: "dev", AppServiceId: "web", AppService: &pb.AppService{Spec: &pb.AppServiceSpec{Image: "a", Env: env}},
		})
		require.Equal(t, pb.Failure_INVALID_FIELD, client.Reason(err), "%v", err)
		require.Len(t, client.Violations(err), most)

		response := a.call(http.MethodPut, web, `{"spec": {"image": "a", "env": [{}`+strings.Repeat(`,{}`, count-1)+`]}}`)
		require.Equal(t, http.StatusBadRequest, response.Code)
		require.Equal(t, most, strings.Count(response.Body, `"description"`))
	}
}
