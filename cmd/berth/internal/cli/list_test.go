package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
)

func TestList(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	assert.Equal(t, "No apps found.\n", b.ok("list -e dev", ""))
	b.ok("apply -e dev -f - --no-wait", web)
	b.ok("apply -e prod -f - --no-wait", web+"labels: {team: shop}")

	assert.Regexp(t, `^NAME +STATE +READY +IMAGE +GENERATION +AGE\nweb +PENDING +- +nginx:1.27 +1 +\d+s\n$`, b.ok("list -e dev", ""))
	assert.Regexp(t, `^ENVIRONMENT .*\ndev +web .*\nprod +web .*\n$`, b.ok("list -A -e dev", ""))
	assert.Regexp(t, `^ENVIRONMENT .*\nprod +web .*\n$`, b.ok(`list -A --filter labels.team="shop"`, ""))
	b.fails(exit.Usage, "list -A --filter colour=red", "")
}

func TestListReadsEveryPage(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	const apps = session.PageSize + 1
	for i := range apps {
		_, err := b.api.CreateAppService(t.Context(), &pb.CreateAppServiceRequest{
			Environment: "dev", AppServiceId: fmt.Sprint("app-", i), AppService: &pb.AppService{Spec: &pb.AppServiceSpec{Image: "x"}},
		})
		require.NoError(t, err)
	}
	assert.Equal(t, apps, strings.Count(b.ok("list -e dev", ""), "app-"))
}
