// Package upgrade has today's programs take over from each release in releases.txt.
// Some tests open a database, a cluster and CLI settings that make upgrade-fixtures
// recorded in testdata. Others build the release's own programs from git's history.
package upgrade

import (
	"log"
	"os"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/test/harness"
)

// programs is the folder of today's programs.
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
	if err := harness.Build(programs, "../../cmd/..."); err != nil {
		return 0, err
	}
	return postgrestest.Run(m), nil
}
