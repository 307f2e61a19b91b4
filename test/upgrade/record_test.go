package upgrade

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
)

var recording = flag.String("record", "", "the release whose folder to write, such as v1.2.3")

// record runs today's programs through the scenario, and keeps what they leave behind.
func record(t *testing.T, version string) {
	s, draft := newSite(t, nil), folder(t.TempDir())
	s.startServer()
	kept := s.playScenario(draft)
	objects := s.settledObjects()
	s.reconciler.Stop()
	draft.write(t, clusterFile, objects.lines(t))
	draft.write(t, answersFile, s.answers().lines(t))
	s.server.Stop()
	s.dumpDatabase(draft)

	kept.RecordTime = time.Now().UTC()
	content, err := json.MarshalIndent(kept, "", "  ")
	require.NoError(t, err)
	draft.write(t, heldFile, append(content, '\n'))

	final := filepath.Join("testdata", version)
	require.NoError(t, os.RemoveAll(final))
	require.NoError(t, os.CopyFS(final, os.DirFS(string(draft))))
}

// settledObjects waits until nothing in the cluster has changed for a while.
func (s *site) settledObjects() (objects documents) {
	var since time.Time
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		if now := s.objects(); !reflect.DeepEqual(now, objects) {
			objects, since = now, time.Now()
		}
		require.Greater(c, time.Since(since), 3*time.Second, "the cluster is still changing")
	})
	return objects
}
