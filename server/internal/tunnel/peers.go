package tunnel

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store"
)

// Window is how many bytes of one gRPC stream a server holds for a reader that is behind.
// Left to itself, gRPC would let that grow to 16 MiB.
const Window = 256 << 10

// peerName is what one server asks another's gRPC port for. The certificate that callers get
// names no single server and can be replaced at any time, so each makes one of its own for this name.
const peerName = "peer.berth.invalid"

// Identify describes this process to the other servers. If its gRPC port has TLS, it
// returns the configuration to serve there, which lets them know it by its certificate.
func Identify(address string, serving *tls.Config) (store.Server, *tls.Config, error) {
	self := store.Server{ID: rand.Text(), Address: address}
	if serving == nil {
		return self, nil, nil
	}
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return self, nil, err
	}
	template := &x509.Certificate{DNSNames: []string{peerName}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0)}
	if self.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, public, key); err != nil {
		return self, nil, err
	}
	forPeers := &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{"h2"},
		Certificates: []tls.Certificate{{Certificate: [][]byte{self.Certificate}, PrivateKey: key}},
	}
	serving = serving.Clone()
	serving.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if hello.ServerName == peerName {
			return forPeers, nil
		}
		return nil, nil
	}
	return self, serving, nil
}

// AddressOf returns where others can reach a listener. For one that listens on every interface, that is the machine's first address.
func AddressOf(listener net.Listener) string {
	local, ok := listener.Addr().(*net.TCPAddr)
	if !ok || !local.IP.IsUnspecified() {
		return listener.Addr().String()
	}
	addresses, _ := net.InterfaceAddrs() // Without any, only this machine can reach it.
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			return (&net.TCPAddr{IP: network.IP, Port: local.Port}).String()
		}
	}
	return (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: local.Port}).String()
}

// peers keeps a connection to each server that has been needed lately.
type peers struct {
	mu    sync.Mutex
	conns *lru.Cache[string, *grpc.ClientConn]
}

func newPeers() *peers {
	conns, _ := lru.NewWithEvict(256, func(_ string, conn *grpc.ClientConn) { _ = conn.Close() }) // Only a size below 1 fails.
	return &peers{conns: conns}
}

func (p *peers) close() { p.conns.Purge() }

func (p *peers) client(server store.Server) (_ pb.TunnelsClient, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn, ok := p.conns.Get(server.ID)
	if !ok {
		if conn, err = dial(server); err != nil {
			return nil, err
		}
		p.conns.Add(server.ID, conn)
	}
	return pb.NewTunnelsClient(conn), nil
}

func dial(server store.Server) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if len(server.Certificate) > 0 {
		certificate, err := x509.ParseCertificate(server.Certificate)
		if err != nil {
			return nil, err
		}
		roots := x509.NewCertPool()
		roots.AddCert(certificate)
		transport = credentials.NewTLS(&tls.Config{RootCAs: roots, ServerName: peerName})
	}
	return grpc.NewClient("passthrough:///"+server.Address,
		grpc.WithTransportCredentials(transport),
		grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(Window), grpc.WithStaticConnWindowSize(16*Window),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		// A server that is gone is dialled again until its connection is idle.
		grpc.WithIdleTimeout(time.Minute),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 3 * time.Second},
			MinConnectTimeout: 3 * time.Second,
		}),
	)
}
