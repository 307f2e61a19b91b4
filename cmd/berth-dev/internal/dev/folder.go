package dev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"berth.dev/berth/store/keyring"
)

// The files that tell other programs how to connect. They exist only while what
// they point at answers.
const (
	kubeconfigFile  = "kubeconfig"
	databaseURLFile = "database-url"
)

// DefaultDataDir returns where the data is kept unless a flag says otherwise.
func DefaultDataDir() string {
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		return filepath.Join(data, "berth-dev")
	}
	home, _ := os.UserHomeDir() // With no home, the path is relative.
	return filepath.Join(home, ".local", "share", "berth-dev")
}

// folder is the data folder, locked against a second berth-dev.
type folder struct {
	path string
	lock *flock.Flock
}

func openFolder(path string) (*folder, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	f := &folder{path: path, lock: flock.New(filepath.Join(path, "lock"))}
	switch locked, err := f.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("--data-dir: %w", err)
	case !locked:
		return nil, fmt.Errorf("another berth-dev is using %s; stop it, or choose another folder with --data-dir", path)
	}
	return f, f.withdraw()
}

func (f *folder) file(name string) string { return filepath.Join(f.path, name) }

// publish writes a file in one step, as others may be waiting for it to appear.
func (f *folder) publish(name string, content []byte) error {
	if err := os.WriteFile(f.file(name+".new"), content, 0o600); err != nil {
		return err
	}
	return os.Rename(f.file(name+".new"), f.file(name))
}

// keys returns the keys for secrets, and makes one on the first start.
func (f *folder) keys() (*keyring.Ring, error) {
	const name = "secret-key"
	if _, err := os.Stat(f.file(name)); errors.Is(err, fs.ErrNotExist) {
		if err := f.publish(name, []byte(keyring.Generate())); err != nil {
			return nil, err
		}
	}
	return keyring.Load(f.file(name))
}

func (f *folder) withdraw() error {
	for _, name := range []string{kubeconfigFile, databaseURLFile} {
		if err := os.Remove(f.file(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// close ignores failures: the next start withdraws the files, and exiting frees the lock.
func (f *folder) close() {
	_ = f.withdraw()
	_ = f.lock.Unlock()
}

func sameFile(a, b string) bool {
	one, errA := os.Stat(a)
	other, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(one, other)
}
