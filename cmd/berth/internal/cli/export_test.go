package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/specgen"
)

func TestExportThenApplyChangesNothing(t *testing.T) {
	t.Parallel()
	const apps = 60
	b := startBerth(t)
	b.ok("environment update dev --policy allowPodPatch=true --policy allowPrivileged=true --policy allowAdopt=true "+
		"--policy allowedServiceAccounts=* --policy allowedAnnotations=*", "")
	generator := specgen.New(t)
	for stored, tries := 0, 0; stored < apps; tries++ {
		require.Less(t, tries, 10*apps, "too few random apps are accepted")
		app := generator.App()
		app.Name = ""
		_, err := b.api.CreateAppService(t.Context(), &pb.CreateAppServiceRequest{Environment: "dev", AppServiceId: fmt.Sprint("app-", stored), AppService: app})
		// Random apps may want the same route.
		if len(client.Violations(err)) == 0 {
			require.NoError(t, err)
			stored++
		}
	}
	list := func(b *berth) []*pb.AppService {
		listed, err := session.Collect(b.api.Apps(t.Context(), &pb.ListAppServicesRequest{Environment: "dev"}), 0)
		require.NoError(t, err)
		require.Len(t, listed, apps)
		return listed
	}
	before := list(b)

	for _, format := range []string{"yaml", "json"} {
		exported := b.ok("export -A --with-environments -o "+format, "")
		assert.Equal(t, apps+3, strings.Count(b.ok("apply -f - --no-wait", exported), " unchanged"), format)
	}
	for i, app := range list(b) {
		assert.Equal(t, before[i].GetEtag(), app.GetEtag())
	}

	t.Log("the export alone makes the same apps on another server")
	other := startBerth(t)
	other.ok("apply -f - --no-wait", b.ok("export -A --with-environments", ""))
	for i, app := range list(other) {
		testkit.EqualProto(t, before[i].GetSpec(), app.GetSpec())
		assert.Equal(t, before[i].GetLabels(), app.GetLabels())
		assert.Equal(t, before[i].GetAnnotations(), app.GetAnnotations())
	}
}
