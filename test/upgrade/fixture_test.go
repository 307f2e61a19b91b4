package upgrade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The files of a release's folder.
const (
	databaseFile = "database.sql" // a plain pg_dump
	clusterFile  = "cluster.json" // the cluster's objects, by their keys in etcd
	answersFile  = "answers.json" // what the API answered, by path
	heldFile     = "held.json"
	configFile   = "config.yaml" // as berth login wrote it
)

// held is what those outside the server hold on to through an upgrade.
type held struct {
	RecordTime time.Time
	// Server is the address in the CLI's settings.
	Server                        string
	ReconcilerToken, RevokedToken string
	// Cursor is from before the app "retired" was deleted.
	Cursor string
	// KeyedWrite was made with an idempotency key.
	KeyedWrite struct{ Path, Body, Key, Etag string }
	// WebhookSecrets are those of the webhook "audit": the former, and the present.
	WebhookSecrets []string
}

// documents are JSON objects, by name.
type documents map[string]map[string]any

type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) read(t *testing.T, name string) []byte {
	content, err := os.ReadFile(f.path(name))
	require.NoError(t, err)
	return content
}

func (f folder) write(t *testing.T, name string, content []byte) {
	require.NoError(t, os.WriteFile(f.path(name), content, 0o644))
}

func decode[T any](t require.TestingT, data []byte) (value T) {
	require.NoError(t, json.Unmarshal(data, &value))
	return value
}

func encode[T any](t *testing.T, value T) []byte {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return data
}

// lines gives each document one line, which keeps the file short and easy to search.
func (d documents) lines(t *testing.T) []byte {
	var lines [][]byte
	for _, name := range slices.Sorted(maps.Keys(d)) {
		lines = append(lines, fmt.Appendf(nil, "%q: %s", name, encode(t, d[name])))
	}
	return fmt.Appendf(nil, "{\n%s\n}\n", bytes.Join(lines, []byte(",\n")))
}
