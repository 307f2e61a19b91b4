package keyring

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func load(t *testing.T, content string) (*Ring, error) {
	path := filepath.Join(t.TempDir(), "keys")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return Load(path)
}

func TestTheLastKeyOfAFileIsTheNewest(t *testing.T) {
	key := Generate()
	plain, err := load(t, key)
	require.NoError(t, err)
	id, err := plain.Newest()
	require.NoError(t, err)
	sealed, err := plain.Seal(id, []byte("hunter2"), "db")
	require.NoError(t, err)

	edited, err := load(t, "\ufeff# from openssl rand -hex 32\r\n"+strings.Repeat("ab", 32)+"\r\n\r\n "+strings.TrimSpace(key)+" ")
	require.NoError(t, err)
	newest, err := edited.Newest()
	require.NoError(t, err)
	require.Equal(t, id, newest)
	opened, err := edited.Open(sealed, "db")
	require.NoError(t, err)
	require.Equal(t, "hunter2", string(opened))
	for _, damaged := range [][]byte{nil, sealed[:IDBytes], sealed[:len(sealed)-1]} {
		_, err := edited.Open(damaged, "db")
		require.ErrorIs(t, err, ErrNoKey)
	}
}

func TestAFaultyKeyIsRefusedAndNotRepeated(t *testing.T) {
	for _, line := range []string{"hunter22", "hunter2, which is long but no key at all, is it?"} {
		_, err := load(t, Generate()+line)
		require.ErrorContains(t, err, "line 2 ")
		require.NotContains(t, err.Error(), "hunter2")
	}
}
