package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// sharedDir is where root keeps what the server's account must reach; root's home is closed to it.
const sharedDir = "/var/lib/berth"

// account is the user that the server runs as.
type account struct {
	credential *syscall.Credential // nil for the current user
}

// serverAccount is the current user, or nobody in place of root, whom Postgres refuses.
func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return account{}, fmt.Errorf("find an unprivileged user to run Postgres as: %w", err)
	}
	// Signed, because nobody is -2 on macOS.
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return account{}, fmt.Errorf("read the ids of user nobody: %w", err)
	}
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
}

func (a account) isCurrentUser() bool { return a.credential == nil }

func (a account) command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	return cmd
}

// canEnter tries it, since mode bits alone miss ACLs and links.
func (a account) canEnter(ctx context.Context, dir string) (bool, error) {
	if a.isCurrentUser() {
		return true, nil
	}
	err := a.command(ctx, "/bin/sh", "-c", `cd "$0"`, dir).Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return false, nil
	}
	return err == nil, err
}

// own hands a file, or a folder and its content, to the account.
func (a account) own(root string) error {
	if a.isCurrentUser() {
		return nil
	}
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
	})
}

func createSharedDir() error {
	err := os.Mkdir(sharedDir, 0o755)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(sharedDir, 0o755) // whatever root's umask is
}
