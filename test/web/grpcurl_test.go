//go:build web

package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/test/harness"
)

// testGrpcurl gives grpcurl no proto files, so all that it knows comes by reflection.
func (s stack) testGrpcurl(t *testing.T) {
	grpcurl := func(args ...string) string {
		output, err := run(t, nil, "grpcurl", append([]string{"-plaintext", "-H", "authorization: Bearer " + harness.Token}, args...)...)
		require.NoError(t, err, output)
		return output
	}
	require.Contains(t, grpcurl(s.grpc, "list"), "berth.v1.AppServices\n")
	require.Contains(t, grpcurl(s.grpc, "describe"), "rpc RollbackAppService")

	const app = `"environment": "dev", "appServiceId": "grpcurl"`
	grpcurl("-d", `{`+app+`, "appService": {"spec": {"image": "nginx:1.27"}}}`, s.grpc, "berth.v1.AppServices/ApplyAppService")
	require.Contains(t, grpcurl("-d", `{`+app+`}`, s.grpc, "berth.v1.AppServices/WaitAppService"), `"outcome": "READY"`)
}
