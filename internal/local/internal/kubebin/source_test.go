package kubebin

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEmbeddedModuleIsCurrent(t *testing.T) {
	for name, embedded := range map[string][]byte{"go.mod": goMod, "go.sum": goSum} {
		original, err := os.ReadFile("../../kubernetes/" + name)
		require.NoError(t, err)
		require.Equal(t, string(original), string(embedded), "run go generate ./internal/local/...")
	}
	require.Contains(t, string(goMod), "k8s.io/kubernetes v"+sourceVersion+" ")
}
