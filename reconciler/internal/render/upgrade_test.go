package render_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit/specgen"
	"berth.dev/berth/reconciler/internal/render"
)

// pinnedPods holds a hash of each app's pod template as released. It is kept by
// hand, out of the reach of -update. Add lines freely, but do not change one.
var pinnedPods = map[string]string{
	"testdata/canary.yaml":            "b136aa676cc75b33",
	"testdata/everything.yaml":        "0187f44561905462",
	"testdata/named-options.yaml":     "b136aa676cc75b33",
	"testdata/pre-deploy.yaml":        "b136aa676cc75b33",
	"testdata/render/autoscaled.yaml": "a82442d91c302080",
	"testdata/render/database.yaml":   "6254d499e6f4d7e5",
	"testdata/render/gateway.yaml":    "43e07e073953ebdc",
	"testdata/render/ingress.yaml":    "43e07e073953ebdc",
	"testdata/render/long-name.yaml":  "412b1058dccc4c77",
	"testdata/render/minimal.yaml":    "30491d857472d6fc",
}

func TestAnUpgradeRestartsNoPods(t *testing.T) {
	for path, pinned := range pinnedPods {
		app := readApp(t, path)
		template := toYAML(t, podTemplate(app, render.NamedOptions(app)))
		assert.Equal(t, pinned, fmt.Sprintf("%.8x", sha256.Sum256([]byte(template))),
			"The pod template of %s has changed. Kubernetes replaces a Deployment's pods on any such change, "+
				"so this release would restart every app like it, all at once, as soon as the reconciler is upgraded. "+
				"Put the new behaviour in PodOptions, which running pods keep. The template is now:\n%s", path, template)
	}
}

func TestThePinnedAppsCoverEveryExampleAndField(t *testing.T) {
	require.Subset(t, slices.Collect(maps.Keys(pinnedPods)), examples(t))
	var specs []*pb.AppServiceSpec
	for path := range pinnedPods {
		data, err := json.Marshal(readApp(t, path).Spec)
		require.NoError(t, err)
		spec := new(pb.AppServiceSpec)
		require.NoError(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, spec))
		specs = append(specs, spec)
	}
	require.Empty(t, specgen.Unused(specs...), "set these in a new file in testdata, and add it to pinnedPods; its test then shows the hash")
}
