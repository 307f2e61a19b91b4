package testkit

import (
	"crypto/x509"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	certutil "k8s.io/client-go/util/cert"
)

// WriteCertificate writes a self-signed certificate for loopback, and its key.
// It returns a pool that trusts only that certificate.
func WriteCertificate(tb testing.TB, certFile, keyFile string) *x509.CertPool {
	cert, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(tb, err)
	require.NoError(tb, os.WriteFile(certFile, cert, 0o600))
	require.NoError(tb, os.WriteFile(keyFile, key, 0o600))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(cert)
	return pool
}
