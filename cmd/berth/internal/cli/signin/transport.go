package signin

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"time"

	"berth.dev/berth/internal/loopback"
)

// newHTTPClient returns a client for an issuer. roots may be nil for the system's.
func newHTTPClient(roots *x509.CertPool) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return &http.Client{Transport: secureTransport{transport}, Timeout: 30 * time.Second}
}

// secureTransport keeps codes and tokens off the network in plaintext, whatever discovery or a redirect says.
// It also bounds the size of each answer.
type secureTransport struct{ http.RoundTripper }

func (t secureTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := checkSecure(request.URL.String()); err != nil {
		return nil, err
	}
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, 1<<20)
	}
	return response, err
}

func checkSecure(address string) error {
	if !loopback.IsSecureURL(address) {
		return fmt.Errorf("an issuer's URLs must use https, and %q does not", address)
	}
	return nil
}
