package mirror

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit/specgen"
	"berth.dev/berth/reconciler/internal/metadata"
)

func TestTheIntentOfAResourceMirrorsToTheSameResource(t *testing.T) {
	specs := specgen.New(t)
	for range 300 {
		intent := &pb.Intent{Namespace: "team", Routing: &pb.Routing{Gateway: &pb.GatewayReference{Name: "edge"}, DrainSeconds: new(int32(9))}, AppService: &pb.AppService{
			Name: "environments/dev/appServices/web", Uid: "u", Etag: "e", Generation: 7, Paused: true, PinnedDigest: "sha256:1", Spec: specs.App().GetSpec(),
			UpdateTime: timestamppb.New(time.Unix(1e9, 1000)), RestartTime: timestamppb.New(time.Unix(1e9, 5)),
			Labels: map[string]string{"team": "a"}, Annotations: map[string]string{"note": "b"},
		}}
		desired, err := Convert(intent)
		require.NoError(t, err)
		object := desired.DeepCopy()
		object.Labels["someone-else"], object.Annotations["someone-else"] = "x", "x"
		metadata.Merge(object, desired)

		found := ToIntent(object)
		require.Empty(t, found.GetFlaw(), "%v", intent)
		require.NoError(t, spec.Validate(found.GetIntent().GetAppService()))
		found.Intent.AppService.Etag = "e"
		again, err := Convert(found.GetIntent())
		require.NoError(t, err)
		require.Equal(t, desired.ObjectMeta, again.ObjectMeta, "the seal covers the spec")
	}
}
