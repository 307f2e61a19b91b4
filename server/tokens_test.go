package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/issuer"
	"berth.dev/berth/server"
	"berth.dev/berth/server/oidc"
)

func TestATokensSecretIsShownOnce(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	const body = `{"displayName": "ci", "grants": [{"role": "viewer", "environment": "dev"}], "ttl": "3600s"}`
	var token, repeat, read pb.Token
	a.call(http.MethodPost, "/v1/tokens", body, "Idempotency-Key", "k").Into(t, &token)
	a.call(http.MethodPost, "/v1/tokens", body, "Idempotency-Key", "k").Into(t, &repeat)
	require.Equal(t, token.GetName(), repeat.GetName())
	require.Empty(t, repeat.GetSecret())
	require.WithinDuration(t, token.GetCreateTime().AsTime().Add(time.Hour), token.GetExpireTime().AsTime(), 10*time.Minute)
	require.NotContains(t, a.post("/v1/tokens?validateOnly=true", body).Body, "berth_")

	a.get("/v1/"+token.GetName()).Into(t, &read)
	require.Nil(t, read.GetLastUseTime())
	var caller pb.Caller
	a.as(token.GetSecret()).get("/v1/caller").Into(t, &caller)
	testkit.EqualProto(t, &pb.Caller{Actor: "ci (" + token.GetName() + ")", Grants: token.GetGrants(), ExpireTime: token.GetExpireTime()}, &caller)

	var list pb.ListTokensResponse
	a.get("/v1/tokens").Into(t, &list)
	require.Len(t, list.GetTokens(), 1)
	require.NotNil(t, list.GetTokens()[0].GetLastUseTime())
	require.Empty(t, list.GetTokens()[0].GetSecret())
}

func TestRevocationEndsOpenCallsOnEveryServer(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.put(web, nginx)
	token := a.issue(`{"role": "viewer", "environment": "dev"}, {"role": "reconciler", "cluster": "local"}`)
	here, there := a.as(token.GetSecret()), serveOn(t, a.database, "secret").as(token.GetSecret())
	watchEnd, link, waitEnd := there.watchOne("dev"), there.connect(), make(chan error)
	link.nextIntent()
	go func() {
		_, err := there.WaitAppService(t.Context(), &pb.WaitAppServiceRequest{Environment: "dev", AppServiceId: "web"})
		waitEnd <- err
	}()
	here.get(web).App(t)

	a.call(http.MethodDelete, "/v1/"+token.GetName(), "").Into(t, new(pb.Token))
	here.get(web).Failed(t, http.StatusUnauthorized, "UNAUTHENTICATED")
	for _, err := range []error{watchEnd(), <-waitEnd, link.end()} {
		require.Equal(t, pb.Failure_UNAUTHENTICATED, client.Reason(err), "%v", err)
	}
}

func TestAWatcherThatStopsReadingGetsNothingFromAfterItsRevocation(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	token := a.issue(viewerOfDev)
	const window = 1 << 16 // The least there is. Setting it keeps it from growing.
	conn, err := grpc.NewClient(a.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(window))
	require.NoError(t, err)
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(testkit.Context(t), "authorization", "Bearer "+token.GetSecret())
	// There are several, as which of a handler's reasons to wake comes first is up to chance.
	streams := make([]pb.AppServices_WatchAppServicesClient, 8)
	for i := range streams {
		streams[i], err = pb.NewAppServicesClient(conn).WatchAppServices(ctx, &pb.WatchAppServicesRequest{Environment: "dev"})
		require.NoError(t, err)
		_, err = streams[i].Recv()
		require.NoError(t, err)
	}
	for i := range 8 {
		a.put(fmt.Sprint(apps, "/large-", i), `{"spec": {"image": "app", "args": ["`+strings.Repeat("x", window)+`"]}}`)
	}
	// The second round outlasts a whole interval between checks.
	for _, revoked := range []*pb.Token{token, a.issue(viewerOfDev)} {
		end := a.as(revoked.GetSecret()).watchOne("dev")
		a.call(http.MethodDelete, "/v1/"+revoked.GetName(), "").Into(t, new(pb.Token))
		require.Error(t, end())
	}
	later := a.put(web, nginx)
	a.get(web+":wait?timeout=0.3s").Into(t, new(pb.WaitAppServiceResponse)) // Meanwhile the feed has it.

	for _, stream := range streams {
		event, err := stream.Recv()
		for ; err == nil; event, err = stream.Recv() {
			require.NotEqual(t, later.GetName(), event.GetAppService().GetName())
		}
		require.Equal(t, pb.Failure_UNAUTHENTICATED, client.Reason(err), "%v", err)
	}
}

func TestExpiryEndsAnOpenWatch(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	var token pb.Token
	a.post("/v1/tokens", `{"displayName": "ci", "grants": [{"role": "viewer", "environment": "dev"}], "ttl": "2s"}`).Into(t, &token)
	stream, err := a.as(token.GetSecret()).WatchAppServices(testkit.Context(t), &pb.WatchAppServicesRequest{Environment: "dev"})
	for err == nil {
		_, err = stream.Recv()
	}
	require.ErrorContains(t, err, "expired")
	require.Equal(t, pb.Failure_UNAUTHENTICATED, client.Reason(err))
}

func TestPeopleAndPipelinesSignInThroughTheirIssuers(t *testing.T) {
	t.Parallel()
	people, pipelines := issuer.New(t), issuer.New(t)
	issuers, err := oidc.Parse([]byte(`
issuers:
  - {name: corp, url: "` + people.URL + `", audience: berth, rules: [{groups: [shop], grants: [{role: viewer, environment: dev}]}]}
  - {name: ci, url: "` + pipelines.URL + `", audience: berth, rules: [{claims: {repository: "shop/*"}, grants: [{role: deployer, environment: dev}]}]}
`))
	require.NoError(t, err)
	a := serve(t, "secret", func(config *server.Config) {
		config.OIDC, err = oidc.New(issuers, config.Log)
		require.NoError(t, err)
	})
	people.SetState(issuer.Down)
	alice := a.as(people.Sign(issuer.Claims{"groups": []string{"shop"}}))
	refusal := alice.get(apps)
	refusal.Failed(t, http.StatusServiceUnavailable, "ISSUER_UNAVAILABLE")
	require.NotEmpty(t, refusal.Header.Get("Retry-After"))

	a.as(pipelines.Sign(issuer.Claims{"sub": "job", "repository": "shop/web"})).put(web, nginx)
	require.Equal(t, "job (issuers/ci)", a.revisions(web)[0].GetAuthor())
	a.as(pipelines.Sign(issuer.Claims{"repository": "bank/web"})).get(web).Failed(t, http.StatusForbidden, "PERMISSION_DENIED")
	a.as(pipelines.Sign(issuer.Claims{"repository": "shop/web", "aud": "other"})).get(web).Failed(t, http.StatusUnauthorized, "UNAUTHENTICATED")

	people.SetState(issuer.Up)
	testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, http.StatusOK, alice.get(web).Code) })
	alice.patch(web, nginx).Failed(t, http.StatusForbidden, "PERMISSION_DENIED")
}
