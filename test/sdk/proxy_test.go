package sdk

import (
	"context"
	"io"
	"iter"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

// startResettingProxy starts an HTTP/2 proxy in front of the server. For each
// Watch and Wait it hands over a function that ends the call with RST_STREAM.
func startResettingProxy(t *testing.T) (address string, resets <-chan context.CancelFunc) {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server})
	forward.Transport, forward.FlushInterval, forward.ErrorLog = &http.Transport{Protocols: &protocols}, -1, log.New(io.Discard, "", 0)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	calls := make(chan context.CancelFunc, 100)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, reset := context.WithCancel(r.Context())
		defer reset()
		if strings.Contains(r.URL.Path, "/Watch") || strings.Contains(r.URL.Path, "/Wait") {
			calls <- reset
		}
		forward.ServeHTTP(w, r.WithContext(ctx))
	}))
	proxy.Config.Protocols = &protocols
	proxy.Start()
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String(), calls
}

func TestWatchResumesAfterAProxyResetsItsStream(t *testing.T) {
	berth, environment := newEnvironment(t)
	ctx := testkit.Context(t)
	address, resets := startResettingProxy(t)
	next, stop := iter.Pull2(dial(t, client.Config{Server: address}).Watch(ctx, &pb.WatchAppServicesRequest{Environment: environment}))
	defer stop()
	require.Empty(t, untilCaughtUp(t, next))

	(<-resets)()
	written, err := berth.ApplyAppService(ctx, applyRequest(environment, "web", "x"))
	require.NoError(t, err)
	for event := new(pb.WatchAppServicesResponse); event.GetAppService().GetUid() != written.GetUid(); {
		event, err, _ = next()
		require.NoError(t, err)
	}
	require.NotEmpty(t, resets, "the watch never came back")
}

func TestWaitResumesAfterAProxyResetsItsCall(t *testing.T) {
	berth, environment := newEnvironment(t)
	ctx := testkit.Context(t)
	address, resets := startResettingProxy(t)
	request := applyRequest(environment, "web", "x")
	request.AppService.Spec.DependsOn = []*pb.Dependency{{AppService: "db"}}
	behindProxy, ended := dial(t, client.Config{Server: address}), make(chan error, 1)
	go func() {
		_, err := behindProxy.ApplyAndWait(ctx, request)
		ended <- err
	}()
	for range 2 {
		select {
		case reset := <-resets:
			reset()
		case err := <-ended:
			require.FailNow(t, "the wait ended early", "%v", err)
		}
	}
	_, err := berth.ApplyAppService(ctx, applyRequest(environment, "db", "x"))
	require.NoError(t, err)
	require.NoError(t, <-ended)
}
