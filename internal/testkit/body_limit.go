package testkit

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
	"testing"
)

// LimitBodies starts a gRPC proxy to target that ends a stream once its client has
// sent limit bytes, as nginx does by its client_max_body_size. cuts counts those.
func LimitBodies(tb testing.TB, target string, limit int64) (address string, cuts *atomic.Int32) {
	cuts = new(atomic.Int32)
	var plainHTTP2 http.Protocols
	plainHTTP2.SetUnencryptedHTTP2(true)
	transport := &http.Transport{Protocols: &plainHTTP2}
	proxy := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", target
			r.Out.Body = countedBody{http.MaxBytesReader(nil, r.Out.Body, limit), cuts}
		},
	}
	server := httptest.NewUnstartedServer(proxy)
	server.Config.Protocols = &plainHTTP2
	server.Start()
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		transport.CloseIdleConnections()
	})
	return server.Listener.Addr().String(), cuts
}

type countedBody struct {
	io.ReadCloser
	cuts *atomic.Int32
}

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if _, cut := errors.AsType[*http.MaxBytesError](err); cut {
		b.cuts.Add(1)
	}
	return n, err
}
