package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// anyVersion stands for a major version when no data dictates one.
const anyVersion = 0

// packagedBinDirs are the places where package managers put Postgres without adding it to PATH.
var packagedBinDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// installation is one version's programs.
type installation struct {
	binDir string
	major  int
}

func (i installation) path(program string) string { return filepath.Join(i.binDir, program) }

// Tool returns the path of a Postgres program such as psql or pg_dump. It takes
// the newest version installed, whose clients also work with older servers.
func Tool(name string) (string, error) {
	runAs, err := serverAccount()
	if err != nil {
		return "", err
	}
	programs, ok := find(context.Background(), runAs, anyVersion)
	if !ok {
		return "", fmt.Errorf("find %s: %w", name, errNotInstalled(anyVersion))
	}
	return exec.LookPath(programs.path(name))
}

// find returns the given major version, or else the newest, among those that the account can run.
func find(ctx context.Context, runAs account, major int) (installation, bool) {
	var found []installation
	for _, dir := range candidateBinDirs(runAs) {
		candidate, err := inspect(ctx, runAs, dir)
		if err == nil && (major == anyVersion || major == candidate.major) {
			found = append(found, candidate)
		}
	}
	if len(found) == 0 {
		return installation{}, false
	}
	return slices.MaxFunc(found, func(a, b installation) int { return cmp.Compare(a.major, b.major) }), true
}

func candidateBinDirs(runAs account) []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	patterns := slices.Clone(packagedBinDirs)
	if cache, err := installDir(runAs); err == nil {
		patterns = append(patterns, filepath.Join(cache, "postgresql*", "bin"))
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
		dirs = append(dirs, matches...)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func inspect(ctx context.Context, runAs account, dir string) (installation, error) {
	// PATH often has links to just a few of the programs; the rest are beside their target.
	server, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	if err != nil {
		return installation{}, err
	}
	found := installation{binDir: filepath.Dir(server)}
	_, initdbErr := exec.LookPath(found.path("initdb"))
	_, psqlErr := exec.LookPath(found.path("psql"))
	if err := errors.Join(initdbErr, psqlErr); err != nil {
		return installation{}, err
	}
	version, err := runAs.command(ctx, server, "--version").Output()
	if err != nil {
		return installation{}, err
	}
	_, err = fmt.Sscanf(string(version), "postgres (PostgreSQL) %d", &found.major)
	return found, err
}
