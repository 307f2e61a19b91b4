package specgen_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/specgen"
)

func TestEveryFieldAppearsInAnAcceptedSpec(t *testing.T) {
	g := specgen.New(t)
	var specs []*pb.AppServiceSpec
	var idLengths []int
	for range 200 {
		app := g.App()
		specs, idLengths = append(specs, app.GetSpec()), append(idLengths, len(names.ID(app.GetName())))
	}
	require.Empty(t, specgen.Unused(specs...), "no property test covers these; give them better values in pools.go")
	require.Equal(t, 63, slices.Max(idLengths))
}

func TestTheSeedDecidesTheApps(t *testing.T) {
	tenth := func(seed string) (app *pb.AppService) {
		t.Setenv("BERTH_TEST_SEED", seed)
		g := specgen.New(t)
		for range 10 {
			app = g.App()
		}
		return app
	}
	testkit.EqualProto(t, tenth("7"), tenth("7"))
	require.False(t, proto.Equal(tenth("7"), tenth("8")))
}
