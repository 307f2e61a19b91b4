// Package tlsfiles serves a certificate from files that may be replaced at any time.
package tlsfiles

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

const recheckInterval = time.Second

// Server returns a configuration that always presents the latest good pair in
// two files. The first must be good.
func Server(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	p := &pair{certFile: certFile, keyFile: keyFile, log: log}
	if err := p.reload(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: p.get}, nil
}

type pair struct {
	certFile, keyFile string
	log               *slog.Logger

	mu          sync.Mutex
	checked     time.Time
	cert, key   []byte
	certificate *tls.Certificate
}

func (p *pair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.checked) >= recheckInterval {
		p.checked = time.Now()
		// The two files are seldom replaced in one step, so this may pass.
		if err := p.reload(); err != nil {
			p.log.Warn("keeping the former certificate", "error", err)
		}
	}
	return p.certificate, nil
}

// reload compares contents, since Kubernetes swaps a link and may keep the times.
func (p *pair) reload() error {
	cert, certErr := os.ReadFile(p.certFile)
	key, keyErr := os.ReadFile(p.keyFile)
	if p.certificate != nil && bytes.Equal(cert, p.cert) && bytes.Equal(key, p.key) {
		return nil
	}
	p.cert, p.key = cert, key
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%s and %s must be a PEM certificate and its key: %w", p.certFile, p.keyFile, err)
	}
	p.certificate = &certificate
	return nil
}
