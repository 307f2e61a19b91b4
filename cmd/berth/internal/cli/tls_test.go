package cli_test

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
)

func TestPrivateCA(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // Only for its certificate, which is good for loopback.
	lender.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	b := &berth{t: t, address: serve(t, &tls.Config{Certificates: lender.TLS.Certificates})}

	assert.Equal(t, "No apps found.\n", b.ok("list -A --ca-file "+caFile, ""))
	assert.Contains(t, b.fails(exit.Error, "list -A", ""), "needs --ca-file")
}
