// Package datadir gives one run at a time the use of a data folder.
package datadir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"berth.dev/berth/internal/local/internal/process"
)

// Dir is a data folder that no other run is using.
type Dir struct {
	// Path is absolute, since child processes do not share our working directory.
	Path string
	lock *flock.Flock
}

// Claim creates and locks a folder, then stops what an earlier run left running in it.
func Claim(path string) (*Dir, error) {
	if path == "" {
		return nil, errors.New("no data folder was given")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Postgres may have to pass through as another user. Secrets have modes of their own.
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	// The kernel drops the lock when its holder dies, so having it proves
	// that the processes recorded here are orphans.
	lock := flock.New(filepath.Join(path, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	if !locked {
		return nil, fmt.Errorf("%s is in use by another run: stop that one, or choose another folder", path)
	}
	if err := process.StopLeftovers(path); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return &Dir{Path: path, lock: lock}, nil
}

// File returns the path of name within the folder.
func (d *Dir) File(name string) string { return filepath.Join(d.Path, name) }

// Keep returns the content of a private file, which generate supplies on first use.
func (d *Dir) Keep(name string, generate func() ([]byte, error)) ([]byte, error) {
	path := d.File(name)
	content, err := os.ReadFile(path)
	if !errors.Is(err, os.ErrNotExist) {
		return content, err
	}
	if content, err = generate(); err != nil {
		return nil, fmt.Errorf("generate %s: %w", path, err)
	}
	// Renaming keeps an interrupted run from leaving half a secret for the next.
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return nil, err
	}
	return content, os.Rename(path+".new", path)
}

// Release lets the next run claim the folder.
func (d *Dir) Release() error { return d.lock.Unlock() }
