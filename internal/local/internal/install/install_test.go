package install_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"berth.dev/berth/internal/local/internal/install"
)

func TestOnceRecoversFromAFailureAndThenInstallsOnce(t *testing.T) {
	dest, log := filepath.Join(t.TempDir(), "tool"), slog.New(slog.DiscardHandler)
	errOffline := errors.New("offline")
	require.ErrorIs(t, install.Once(t.Context(), log, dest, install.Method{
		Fill: func(_ context.Context, prefix string) error { return errors.Join(os.Mkdir(prefix, 0o755), errOffline) },
	}), errOffline)
	require.NoFileExists(t, dest)

	var fills atomic.Int32
	var callers errgroup.Group
	for range 4 {
		callers.Go(func() error {
			return install.Once(t.Context(), log, dest, install.Method{Fill: func(_ context.Context, prefix string) error {
				fills.Add(1)
				return os.MkdirAll(filepath.Join(prefix, "bin"), 0o755)
			}})
		})
	}
	require.NoError(t, callers.Wait())
	require.EqualValues(t, 1, fills.Load())
	require.DirExists(t, filepath.Join(dest, "bin"))
}
