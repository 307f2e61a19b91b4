package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"berth.dev/berth/internal/local/internal/datadir"
)

// storage is the folder that belongs to the server's account.
type storage struct {
	path string // with links resolved
}

// openStorage finds or creates the storage in dir. If the account cannot get
// in there, the storage moves out and leaves a link: the permissions that are
// in the way are not ours to loosen.
func openStorage(ctx context.Context, log *slog.Logger, dir *datadir.Dir, owner account) (storage, error) {
	entry := dir.File("storage")
	if err := os.Mkdir(entry, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return storage{}, err
	}
	path, err := filepath.EvalSymlinks(entry)
	if err != nil {
		return storage{}, fmt.Errorf("%s links to data that is gone; remove the link to start afresh: %w", entry, err)
	}
	if err := owner.own(path); err != nil {
		return storage{}, err
	}
	reachable, err := owner.canEnter(ctx, path)
	if err != nil {
		return storage{}, fmt.Errorf("run a command as user nobody: %w", err)
	}
	if !reachable {
		if path, err = moveToSharedDir(ctx, entry); err != nil {
			return storage{}, fmt.Errorf("move %s to where user nobody can reach it: %w", entry, err)
		}
		log.Info("Postgres runs as user nobody, who cannot enter the data folder, so its files are kept elsewhere",
			"files", path, "link", entry)
	}
	return storage{path}, nil
}

func moveToSharedDir(ctx context.Context, entry string) (string, error) {
	if err := createSharedDir(); err != nil {
		return "", err
	}
	path := filepath.Join(sharedDir, "data-"+strings.ToLower(rand.Text()))
	// Unlike os.Rename, mv crosses file systems. Half a move would strand the data, so it always finishes.
	if output, err := exec.CommandContext(context.WithoutCancel(ctx), "mv", entry, path).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	return path, os.Symlink(path, entry)
}

func (s storage) data() string { return filepath.Join(s.path, "data") }

// majorVersion returns the version that wrote the data, or anyVersion if there is none yet.
func (s storage) majorVersion() (int, error) {
	content, err := os.ReadFile(filepath.Join(s.data(), "PG_VERSION"))
	if errors.Is(err, os.ErrNotExist) {
		return anyVersion, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(bytes.TrimSpace(content)))
}
