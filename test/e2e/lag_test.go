package e2e

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"berth.dev/berth/internal/testkit"
)

// lag is a proxy for the API server that can hold back or refuse the watches of one resource, while all else goes through.
type lag struct {
	resource string
	refusing atomic.Bool

	mu      sync.Mutex
	watches []*heldWatch
}

// lagBehind has the stack's next reconcilers reach the cluster through a lag.
func (s *stack) lagBehind(resource string) *lag {
	kubeconfig, err := controlPlane.KubeconfigFor(s.namespace)
	require.NoError(s.t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(s.t, err)
	transport, err := rest.TransportFor(config)
	require.NoError(s.t, err)
	target, err := url.Parse(config.Host)
	require.NoError(s.t, err)
	l := &lag{resource: resource}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, ModifyResponse: l.intercept, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Accept-Encoding")
			if path.Base(r.In.URL.Path) == resource {
				r.Out.Header.Set("Accept", "application/json")
			}
		},
	})
	s.t.Cleanup(proxy.Close)
	s.apiServer = proxy.URL
	return l
}

func (l *lag) intercept(response *http.Response) error {
	asked := response.Request.URL
	if path.Base(asked.Path) != l.resource || !asked.Query().Has("watch") {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusing.Load() {
		// An API server that has just started answers so, until it has read the resource itself.
		_ = response.Body.Close()
		response.StatusCode, response.Body = http.StatusTooManyRequests, http.NoBody
		return nil
	}
	watch := &heldWatch{Closer: response.Body, events: bufio.NewReader(response.Body), ended: response.Request.Context().Done(), turns: make(chan struct{}, 1)}
	response.Body, l.watches = watch, append(l.watches, watch)
	return nil
}

// refuse ends the open watches, and lets no new one begin until it is undone.
func (l *lag) refuse() (undo func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusing.Store(true)
	for _, watch := range l.watches {
		_ = watch.Close()
	}
	return func() { l.refusing.Store(false) }
}

// holdOperator refuses a lag's watches, and returns once the operator waits for them.
func (s *stack) holdOperator(l *lag) (undo func()) {
	undo = l.refuse()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		s.kubectl("annotate", "--overwrite", "replicasets", "--all", "poke="+time.Now().String())
		require.Contains(c, s.reconciler.Output(), "waiting for a watch to come back")
	})
	return undo
}

// hold stops the events of the watches that are open now.
func (l *lag) hold() (held []*heldWatch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, watch := range l.watches {
		watch.held.Store(true)
	}
	return l.watches
}

// heldWatch is a stream of JSON events, one to a line. Once it is held, each needs a turn.
type heldWatch struct {
	io.Closer
	events *bufio.Reader
	rest   []byte
	held   atomic.Bool
	turns  chan struct{}
	ended  <-chan struct{}
}

func (w *heldWatch) Read(into []byte) (_ int, err error) {
	if len(w.rest) == 0 {
		if w.rest, err = w.events.ReadBytes('\n'); err != nil {
			return 0, err
		}
		if w.held.Load() && !bytes.HasPrefix(w.rest, []byte(`{"type":"BOOKMARK"`)) {
			select {
			case <-w.turns:
			case <-w.ended:
				return 0, io.EOF
			}
		}
	}
	count := copy(into, w.rest)
	w.rest = w.rest[count:]
	return count, nil
}
