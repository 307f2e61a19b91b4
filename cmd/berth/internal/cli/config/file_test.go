package config

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// versionOne is what users have on their disks. Never edit it; add another.
const versionOne = `version: 1
current: work
contexts:
  work:
    server: berth.example.com:443
    environment: dev
    caFile: /etc/ca.pem
    allowPlaintext: true
    login:
      server: berth.example.com:443
      token: id
      issuer: https://id.example.com
      clientId: berth
      refreshToken: refresh
      expiry: 2030-01-02T03:04:05Z
`

func fileWith(t *testing.T, content string) File {
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return File(path)
}

func rewrite(t *testing.T, file File) (string, error) {
	err := file.Update(t.Context(), func(*Config) error { return nil })
	content, unreadable := os.ReadFile(string(file))
	require.NoError(t, unreadable)
	return string(content), err
}

func TestVersionOneOpens(t *testing.T) {
	config, err := fileWith(t, versionOne).Load()
	require.NoError(t, err)
	assert.Equal(t, &Config{Version: 1, Current: "work", Contexts: map[string]Context{"work": {
		Server: "berth.example.com:443", Environment: "dev", CAFile: "/etc/ca.pem", AllowPlaintext: true,
		Login: &Login{
			Server: "berth.example.com:443", Token: "id", Issuer: "https://id.example.com", ClientID: "berth",
			RefreshToken: "refresh", Expiry: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
		},
	}}}, config)
}

func TestRewriteKeepsNewerFieldsAndLinksAndIsPrivate(t *testing.T) {
	const newer = versionOne + "      keychain: true\n    proxy:\n      url: x\ncolor: false\n"
	file := fileWith(t, newer)
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(string(file), link))
	content, err := rewrite(t, File(link))
	require.NoError(t, err)
	assert.Equal(t, newer, content)
	info, err := os.Stat(string(file))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestWhatCannotBeReadIsNotOverwritten(t *testing.T) {
	for before, want := range map[string]string{
		"version: 2\ncontexts: [a]\n":    "upgrade berth",
		"version: 1\ncontexts: {a\n":     "is damaged",
		"apiVersion: v1\nkind: Config\n": `lacks "version: 1"`,
	} {
		after, err := rewrite(t, fileWith(t, before))
		require.ErrorContains(t, err, want)
		assert.Equal(t, before, after)
	}
}

func TestRacingUpdatesLoseNothing(t *testing.T) {
	file := File(filepath.Join(t.TempDir(), "new", "config.yaml"))
	var updates sync.WaitGroup
	for i := range 10 {
		updates.Go(func() {
			assert.NoError(t, file.Update(t.Context(), func(config *Config) error {
				config.Contexts[fmt.Sprint(i)] = Context{Server: "x"}
				return nil
			}))
		})
	}
	updates.Wait()
	config, err := file.Load()
	require.NoError(t, err)
	assert.Len(t, config.Contexts, 10)
}
