package examples_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// pastBackups writes a file for each of some nights long ago, and returns their names, oldest first.
func (p *pod) pastBackups(nights int) (names []string) {
	for night := range nights {
		name := fmt.Sprintf("%s-200101%02dT031700Z.dump", p.database, night+1)
		p.write(name, []byte(name))
		names = append(names, name)
	}
	return names
}

func TestRetentionKeepsTheNewest(t *testing.T) {
	p := newPod(t)
	past := p.pastBackups(9)
	p.succeeds(p.backup())

	stored := p.stored()
	require.Len(t, stored, 7)
	require.Equal(t, past[3:], stored[:6])
	require.NotContains(t, past, stored[6])
}

func TestBackupRemovesOnlyItsOwnFiles(t *testing.T) {
	p := newPod(t)
	others := []string{".partial.active", p.database + "-2-20010101T031700Z.dump", p.database + "-before-upgrade.dump"}
	for _, name := range others {
		p.write(name, nil)
	}
	p.write(".partial.killed", nil)
	longAgo := time.Now().AddDate(0, 0, -3)
	require.NoError(t, os.Chtimes(filepath.Join(p.backups, ".partial.killed"), longAgo, longAgo))

	p.succeeds(p.backup("BACKUP_KEEP=1"))
	require.Subset(t, p.stored(), others)
	require.Len(t, p.stored(), len(others)+1)
}

func TestAFailedBackupTouchesNoGoodOne(t *testing.T) {
	p := newPod(t)
	// A large object that it may not read stops this role's dump after the tables are written.
	p.sql(`CREATE ROLE reader LOGIN PASSWORD 'test'; CREATE TABLE orders AS SELECT 1 AS id;
		SELECT lo_from_bytea(0, 'not for reader'); GRANT SELECT ON orders TO reader`)
	past := p.pastBackups(9)

	for complaint, env := range map[string][]string{
		"password authentication failed":     {"PGPASSWORD=wrong"},
		"permission denied for large object": {"PGUSER=reader", "PGPASSWORD=test"},
		"BACKUP_KEEP must be":                {"BACKUP_KEEP=0"},
		"must be a number":                   {"BACKUP_KEEP=all"},
	} {
		p.fails(p.backup(env...), complaint)
		require.Equal(t, past, p.stored())
	}
	for _, name := range past {
		require.Equal(t, name, string(p.read(name)))
	}
}
