package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/internal/cli"
)

func TestDelete(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.fails(cli.ExitError, "delete web -e dev", "")
	assert.Equal(t, "dev/web does not exist\n", b.ok("delete web -e dev --allow-missing --wait", ""))

	b.ok("apply -e dev -f -", web)
	assert.Equal(t, "dev/web is being deleted\n", b.ok("delete environments/dev/appServices/web", ""))
	assert.Contains(t, b.fails(cli.ExitTimedOut, "delete web -e dev --wait --timeout 10ms", ""), "state: DELETING")
	b.fails(cli.ExitSuperseded, "wait web -e dev", "")
	assert.Contains(t, b.fails(cli.ExitError, "apply -e dev -f -", web), "is being deleted")
}
