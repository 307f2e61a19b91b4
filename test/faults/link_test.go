package faults

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
)

// link is a Toxiproxy between two parts of the system.
type link struct {
	proxy             *toxiproxy.Proxy
	requests, replies *valve
}

func newLink(t *testing.T, upstream string) *link {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, upstream, freeAddress(t), upstream)
	addValve := func(stream string) *valve {
		toxic, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "valve", "stream": "` + stream + `"}`))
		require.NoError(t, err)
		return toxic.Toxic.(*valve)
	}
	l := &link{proxy: proxy, requests: addValve("upstream"), replies: addValve("downstream")}
	require.NoError(t, l.open())
	t.Cleanup(proxy.Stop)
	return l
}

// cut closes every connection, and refuses new ones.
func (l *link) cut() (heal func() error) {
	l.proxy.Stop()
	return l.open
}

// delay holds all data back, in both directions.
func (l *link) delay(latency time.Duration) (heal func() error) {
	l.requests.latency.Store(int64(latency))
	l.replies.latency.Store(int64(latency))
	return l.open
}

// blackHole lets nothing through, not even the news that a connection has closed.
// With oneWay, requests still arrive. Afterwards the data is lost along with its
// connections, or else it arrives late, as when TCP sends it again.
func (l *link) blackHole(oneWay, lose bool) (heal func() error) {
	l.requests.shut.Store(!oneWay)
	l.replies.shut.Store(true)
	if !lose {
		return l.open
	}
	return func() error {
		l.proxy.Stop()
		return l.open()
	}
}

// open ends any fault.
func (l *link) open() error {
	for _, v := range []*valve{l.requests, l.replies} {
		v.latency.Store(0)
		v.shut.Store(false)
	}
	// A child that is being forked holds a copy of the last listener until it execs.
	for giveUp := time.Now().Add(testkit.Patience); !l.proxy.Enabled; time.Sleep(10 * time.Millisecond) {
		if err := l.proxy.Start(); err != nil && time.Now().After(giveUp) {
			return err
		}
	}
	return nil
}

// valve is a toxic that stays in place and is adjusted. Toxiproxy's own have to
// be added and removed, which can deadlock with a connection that is dying, and
// its black hole passes a close on.
type valve struct {
	latency atomic.Int64
	shut    atomic.Bool
}

func init() { toxics.Register("valve", new(valve)) }

// GetBufferSize keeps the delays of successive chunks from adding up.
func (*valve) GetBufferSize() int { return 1024 }

func (v *valve) Pipe(stub *toxics.ToxicStub) {
	for chunk := range stub.Input {
		time.Sleep(time.Until(chunk.Timestamp.Add(time.Duration(v.latency.Load()))))
		v.awaitOpen()
		stub.Output <- chunk
	}
	v.awaitOpen()
	stub.Close()
}

func (v *valve) awaitOpen() {
	for v.shut.Load() {
		time.Sleep(20 * time.Millisecond)
	}
}

// freeAddress returns a loopback address that stays free while its owner is down:
// the port is below those of outgoing connections, and those of internal/local.
func freeAddress(t *testing.T) (address string) {
	testkit.Eventually(t, func(c *assert.CollectT) {
		address = fmt.Sprint("127.0.0.1:", 10_000+rand.IntN(10_000))
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		require.NoError(c, err)
		require.NoError(c, listener.Close())
	})
	return address
}
