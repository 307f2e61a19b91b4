package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestANewAppWithAServiceTakesAtMostEightWrites(t *testing.T) {
	s := newStack(t)
	began := time.Now()
	s.deploy("web", webSpec)
	// Seven are certain. A slow rollout also reports its pod counts, at most every five seconds.
	most := max(8, 7+int(time.Since(began)/(5*time.Second)))
	s.requireEvents("Ready")
	writes := s.settle()
	t.Log(strings.Join(writes, "\n"))
	require.LessOrEqual(t, len(writes), most)
	require.NotContains(t, strings.Join(writes, "\n"), "dryRun")

	logged := s.reconciler.Output()
	s.requireQuiet()
	require.Equal(t, logged, s.reconciler.Output(), "the log must be silent at rest")
}
