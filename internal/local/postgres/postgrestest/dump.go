package postgrestest

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

var hexBytes = regexp.MustCompile(`\\x[0-9a-f]+`)

// Dump returns all that a database holds. Its binary columns are decoded, so that a search finds text in them.
func Dump(tb testing.TB, database string) string {
	path := filepath.Join(tb.TempDir(), "dump.sql")
	RunTool(tb, "pg_dump", "--data-only", "--file", path, database)
	dump, err := os.ReadFile(path)
	require.NoError(tb, err)
	return hexBytes.ReplaceAllStringFunc(string(dump), func(column string) string {
		decoded, _ := hex.DecodeString(column[2:]) // Text that only looks like this keeps what does decode.
		return column + string(decoded)
	})
}
