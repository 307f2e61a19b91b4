// Package install puts programs into a cache that several processes share.
package install

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockRetryInterval = 100 * time.Millisecond
	progressInterval  = 10 * time.Second
)

// UserCache returns the folder for the current user's installed programs.
func UserCache() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder to install into: %w", err)
	}
	return filepath.Abs(filepath.Join(dir, "berth"))
}

// Method is one way to install something.
type Method struct {
	// Doing and Takes complete the progress message "<Doing>, which takes <Takes>".
	Doing, Takes string
	// Fill creates the folder prefix, with programs in its bin. It may log beside prefix.
	Fill func(ctx context.Context, prefix string) error
}

// Once installs into dest unless that exists. Concurrent callers wait for
// the first, and dest appears only when it is complete.
func Once(ctx context.Context, log *slog.Logger, dest string, method Method) (err error) {
	if exists(dest) {
		return nil
	}
	work := dest + ".d"
	if err := os.MkdirAll(work, 0o755); err != nil {
		return err
	}
	defer Announce(log, method.Doing, method.Takes)()

	lock := flock.New(filepath.Join(work, "lock"))
	if _, err := lock.TryLockContext(ctx, lockRetryInterval); err != nil {
		return fmt.Errorf("wait for another process to install %s: %w", dest, err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if exists(dest) {
		return nil
	}

	prefix := filepath.Join(work, "prefix")
	if err := errors.Join(os.RemoveAll(dest), os.RemoveAll(prefix)); err != nil {
		return fmt.Errorf("clear an unfinished installation: %w", err)
	}
	if err := method.Fill(ctx, prefix); err != nil {
		return err
	}
	// A link is as atomic as a rename, and spares conda's packages, which cannot be moved.
	return os.Symlink(filepath.Join(filepath.Base(work), "prefix"), dest)
}

// Announce logs that slow work has begun, and repeats that until finish is called.
func Announce(log *slog.Logger, doing, takes string) (finish func()) {
	message := fmt.Sprintf("%s, which takes %s", doing, takes)
	log.Info(message)

	began, finished := time.Now(), make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-finished:
				return
			case <-time.After(progressInterval):
				log.Info(message, "elapsed", time.Since(began).Round(time.Second))
			}
		}
	})
	return func() {
		close(finished)
		reporter.Wait()
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
