package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
)

func TestDelete(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.fails(exit.Error, "delete web -e dev", "")
	assert.Equal(t, "dev/web does not exist\n", b.ok("delete web -e dev --allow-missing --wait", ""))

	b.ok("apply -e dev -f - --no-wait", web)
	assert.Equal(t, "dev/web is being deleted\n", b.ok("delete environments/dev/appServices/web", ""))
	assert.Contains(t, b.fails(exit.TimedOut, "delete web -e dev --wait --timeout 10ms", ""), "state: DELETING")
	b.fails(exit.Superseded, "wait web -e dev", "")
	assert.Contains(t, b.fails(exit.Error, "apply -e dev -f - --no-wait", web), "is being deleted")
}
