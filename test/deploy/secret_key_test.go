package deploy

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/store/keyring"
	"berth.dev/berth/test/harness"
)

func TestTheChartMakesAKeyAndNeverReplacesIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const values = "component: server\nserver: {database: {secret: db}, adminToken: {secret: admin}, allowPlaintext: true}\n"
	s.system.Secret("db", map[string]string{"url": "postgres://db/berth"})
	s.system.Secret("admin", map[string]string{"token": harness.Token})
	key := func() string {
		return s.kubectl("-n", "berth-system", "get", "secret", "berth-secret-key", "-o", "jsonpath={.data.keys}")
	}
	s.system.Install("berth", values)
	made := key()
	file, err := base64.StdEncoding.DecodeString(made)
	require.NoError(t, err)
	keys, err := keyring.Load(harness.File(t, string(file)))
	require.NoError(t, err)
	require.Len(t, keys.IDs(), 1)

	s.system.Install("berth", values+"logLevel: debug")
	s.system.Helm("rollback", "berth", "1")
	s.system.Helm("uninstall", "berth")
	s.system.Install("berth", values)
	require.Equal(t, made, key())

	output, err := s.tryKubectl("-n", "berth-system", "patch", "secret", "berth-secret-key", "--patch", `{"stringData": {"keys": "another"}}`)
	require.Error(t, err, "a chart that is rendered without a cluster has another key: %s", output)
}
