package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/server"
)

const hooks = "/v1/environments/dev/webhooks"

func allowLoopback(config *server.Config) {
	config.WebhookNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}

// receiver is a webhook's other end. It keeps the posts that it answers with 204.
type receiver struct {
	*httptest.Server
	t      *testing.T
	status atomic.Int32

	mu    sync.Mutex
	posts []posted
}

type posted struct {
	header http.Header
	body   []byte
}

func newReceiver(t *testing.T, status int32) *receiver {
	r := &receiver{t: t}
	r.status.Store(status)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		status := int(r.status.Load())
		if status == http.StatusNoContent {
			r.mu.Lock()
			r.posts = append(r.posts, posted{request.Header, body})
			r.mu.Unlock()
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) await(n int) (posts []posted) {
	r.t.Helper()
	testkit.Eventually(r.t, func(c *assert.CollectT) {
		r.mu.Lock()
		defer r.mu.Unlock()
		posts = r.posts
		require.Len(c, posts, n)
	})
	return posts
}

func (p posted) verify(secret string) error {
	verifier, err := standard.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify(p.body, p.header)
}

// hook subscribes a URL to scaling, which the tests can cause at will.
func (a *api) hook(id, url string) *pb.Webhook {
	a.t.Helper()
	webhook := new(pb.Webhook)
	a.post(hooks+"?webhookId="+id, `{"url": "`+url+`", "eventTypes": ["SCALED"]}`).Into(a.t, webhook)
	return webhook
}

func (a *api) scale(replicas int) {
	a.t.Helper()
	a.post(web+":scale", fmt.Sprintf(`{"replicas": %d}`, replicas)).App(a.t)
}

// awaitDelivery waits until a webhook's newest delivery passes a test.
func (a *api) awaitDelivery(id string, passes func(*pb.Delivery) bool) *pb.Delivery {
	a.t.Helper()
	var page pb.ListDeliveriesResponse
	testkit.Eventually(a.t, func(c *assert.CollectT) {
		a.get(hooks+"/"+id+"/deliveries").Into(a.t, &page)
		require.True(c, len(page.GetDeliveries()) > 0 && passes(page.GetDeliveries()[0]), "%v", &page)
	})
	return page.GetDeliveries()[0]
}

func tried(d *pb.Delivery) bool     { return d.GetAttemptCount() > 0 }
func delivered(d *pb.Delivery) bool { return d.GetState() == pb.Delivery_DELIVERED }

func TestTheStandardLibraryVerifiesDeliveries(t *testing.T) {
	t.Parallel()
	a := serve(t, "", allowLoopback)
	a.addEnvironment("other", "")
	to := newReceiver(t, http.StatusNoContent)
	secret := a.hook("chat", to.URL).GetSecret()
	a.put("/v1/environments/other/appServices/web", nginx)
	a.post("/v1/environments/other/appServices/web:scale", `{"replicas": 4}`).App(t)
	a.put(web, nginx)
	a.scale(3)

	post, event := to.await(1)[0], a.events(web, "")[1]
	require.NoError(t, post.verify(secret))
	require.Error(t, posted{post.header, append(post.body, ' ')}.verify(secret))
	require.Equal(t, event.GetId(), post.header.Get("Webhook-Id"))
	var payload struct {
		Type, Timestamp string
		Data            json.RawMessage
	}
	var sent pb.Event
	require.NoError(t, json.Unmarshal(post.body, &payload))
	require.NoError(t, protojson.Unmarshal(payload.Data, &sent))
	require.Equal(t, "SCALED", payload.Type)
	testkit.EqualProto(t, event, &sent)

	for _, response := range []testkit.Response{a.get(hooks), a.get(hooks + "/chat"), a.patch(hooks+"/chat", `{"disabled": false}`), a.get("/v1/environments/dev/events")} {
		require.Equal(t, http.StatusOK, response.Code)
		require.NotContains(t, response.Body, "whsec_")
	}

	var rotated pb.Webhook
	a.post(hooks+"/chat:rotateSecret", "").Into(t, &rotated)
	require.NotEqual(t, secret, rotated.GetSecret())
	again := "/v1/" + a.awaitDelivery("chat", delivered).GetName() + ":redeliver"
	a.call(http.MethodPost, again, "", "Idempotency-Key", "k").Into(t, new(pb.Delivery))
	post = to.await(2)[1]
	require.Equal(t, event.GetId(), post.header.Get("Webhook-Id"))
	require.NoError(t, post.verify(secret))
	require.NoError(t, post.verify(rotated.GetSecret()))
	require.EqualValues(t, 2, a.awaitDelivery("chat", delivered).GetAttemptCount())
	require.Equal(t, "true", a.call(http.MethodPost, again, "", "Idempotency-Key", "k").Header.Get("Idempotent-Replayed"))
	a.post(hooks+"/chat/deliveries/"+event.GetUid()+":redeliver", "").Failed(t, http.StatusNotFound, "NOT_FOUND")
}

func TestAReceiverThatWasDownGetsEveryEventEvenFromAnotherServer(t *testing.T) {
	t.Parallel()
	a := serve(t, "", allowLoopback)
	to := newReceiver(t, http.StatusServiceUnavailable)
	a.hook("chat", to.URL)
	a.put(web, nginx)
	a.scale(100)
	failed := a.awaitDelivery("chat", tried)
	require.Equal(t, pb.Delivery_PENDING, failed.GetState())
	require.EqualValues(t, http.StatusServiceUnavailable, failed.GetAttempts()[0].GetHttpStatus())
	for i := range 19 {
		a.scale(i + 3)
	}
	var want, got []string
	for _, event := range a.events(web, "type = SCALED") {
		want = append(want, event.GetId())
	}

	a.stop()
	to.status.Store(http.StatusNoContent)
	serveOn(t, a.database, "", allowLoopback)
	for _, post := range to.await(20) {
		got = append(got, post.header.Get("Webhook-Id"))
	}
	require.ElementsMatch(t, want, got)
}

func TestAReceiverThatHangsDelaysNoOneElse(t *testing.T) {
	t.Parallel()
	a := serve(t, "", allowLoopback)
	var waiting atomic.Int32
	hung := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		waiting.Add(1)
		<-t.Context().Done()
	}))
	t.Cleanup(hung.Close)
	// More than the pool has connections.
	for i := range 19 {
		a.hook(fmt.Sprint("hung-", i), hung.URL)
	}
	live := newReceiver(t, http.StatusNoContent)
	a.hook("live", live.URL)
	a.post(hooks+"?webhookId=extra", `{"url": "`+live.URL+`"}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
	a.put(web, nginx)
	a.scale(3)
	testkit.Eventually(t, func(c *assert.CollectT) { require.GreaterOrEqual(c, waiting.Load(), int32(19)) })
	for i := range 9 {
		a.scale(i + 4)
	}
	live.await(10)
	require.Zero(t, a.awaitDelivery("hung-0", func(*pb.Delivery) bool { return true }).GetAttemptCount())
}

func TestRedirectsAreNotFollowedAndGoneDisables(t *testing.T) {
	t.Parallel()
	a := serve(t, "", allowLoopback)
	to := newReceiver(t, http.StatusTemporaryRedirect)
	a.hook("chat", to.URL)
	a.put(web, nginx)
	a.scale(3)
	require.EqualValues(t, http.StatusTemporaryRedirect, a.awaitDelivery("chat", tried).GetAttempts()[0].GetHttpStatus())

	to.status.Store(http.StatusGone)
	testkit.Eventually(t, func(c *assert.CollectT) {
		var webhook pb.Webhook
		a.get(hooks+"/chat").Into(t, &webhook)
		require.True(c, webhook.GetDisabled())
	})
	a.scale(4)
	to.status.Store(http.StatusNoContent)
	a.patch(hooks+"/chat", `{"disabled": false}`).Into(t, new(pb.Webhook))
	to.await(2)
}

func TestLoopbackIsRefusedByDefault(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	to := newReceiver(t, http.StatusNoContent)
	a.hook("chat", to.URL+"/token-in-path")
	a.put(web, nginx)
	a.scale(3)
	refusal := a.awaitDelivery("chat", tried).GetAttempts()[0].GetError()
	require.Contains(t, refusal, "loopback")
	require.NotContains(t, refusal, "token-in-path")
	to.await(0)
}
