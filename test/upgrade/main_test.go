// Package upgrade has today's programs take over from each release, whose database,
// cluster and CLI settings are in a folder of testdata. make upgrade-fixtures records
// one. Once its release is tagged, a folder never changes.
package upgrade

import (
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/test/harness"
)

var programs string

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	code, err := run(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if programs, err = os.MkdirTemp("", "berth-upgrade"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(programs)
	if err := harness.Build(programs, "../../cmd/berthd", "../../cmd/berth"); err != nil {
		return 0, err
	}
	return postgrestest.Run(m), nil
}

func program(name string) string { return filepath.Join(programs, name) }
