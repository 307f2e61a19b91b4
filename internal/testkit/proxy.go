package testkit

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Proxy forwards TCP connections on loopback, and breaks them on request.
type Proxy struct {
	listener net.Listener
	// IdleLimit, if set before the first connection, closes those that the target leaves silent.
	IdleLimit time.Duration

	mu     sync.Mutex
	target string
	links  []*link
}

type link struct {
	client, target net.Conn
	frozen, deaf   atomic.Bool
	mu             sync.Mutex
	sent           []byte
}

// NewProxy starts a proxy to target that lasts as long as the test.
func NewProxy(tb testing.TB, target string) *Proxy {
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	p := &Proxy{listener: listener, target: target}
	tb.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connect(tb, client)
		}
	}()
	return p
}

// Address returns where the proxy listens.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Retarget sends new connections elsewhere. With no target they are refused.
func (p *Proxy) Retarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Cut closes every connection.
func (p *Proxy) Cut() {
	for _, l := range p.matching("") {
		l.close()
	}
}

// Count returns how many connections have ever sent text near their start.
func (p *Proxy) Count(text string) int { return len(p.matching(text)) }

// Freeze makes those connections swallow everything, while they stay open.
func (p *Proxy) Freeze(text string) {
	for _, l := range p.matching(text) {
		l.frozen.Store(true)
	}
}

// DropReplies makes the present connections carry requests but no answers.
func (p *Proxy) DropReplies() {
	for _, l := range p.matching("") {
		l.deaf.Store(true)
	}
}

func (p *Proxy) matching(text string) (links []*link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.mu.Lock()
		if bytes.Contains(l.sent, []byte(text)) {
			links = append(links, l)
		}
		l.mu.Unlock()
	}
	return links
}

func (p *Proxy) connect(tb testing.TB, client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	target, err := new(net.Dialer).DialContext(tb.Context(), "tcp", p.target)
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{client: client, target: target}
	p.links = append(p.links, l)
	go l.forward(target, client, 0)
	go l.forward(client, target, p.IdleLimit)
}

func (l *link) forward(to, from net.Conn, idleLimit time.Duration) {
	defer l.close()
	buffer := make([]byte, 32<<10)
	for {
		if idleLimit > 0 {
			_ = from.SetReadDeadline(time.Now().Add(idleLimit))
		}
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		l.mu.Lock()
		if from == l.client && len(l.sent) < 4096 {
			l.sent = append(l.sent, buffer[:n]...)
		}
		l.mu.Unlock()
		if l.frozen.Load() || to == l.client && l.deaf.Load() {
			continue
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.target.Close()
}
