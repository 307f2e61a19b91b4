package mirror_test

import (
	"encoding/json"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/specgen"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/render"
)

func convert(t *testing.T, app *pb.AppService) *berthv1.AppService {
	t.Helper()
	object, err := mirror.Convert(&pb.Intent{AppService: app, Namespace: "dev"})
	require.NoError(t, err, "%v", app)
	return object
}

func TestEverySpecSurvivesTheTripToACustomResourceAndBack(t *testing.T) {
	g := specgen.New(t)
	for range 500 {
		app := g.App()
		object := convert(t, app)
		object.Spec.Control = berthv1.Control{}
		data, err := json.Marshal(object.Spec)
		require.NoError(t, err)
		back := new(pb.AppServiceSpec)
		require.NoError(t, protojson.Unmarshal(data, back))
		testkit.EqualProto(t, meaning(t, app.GetSpec()), meaning(t, back))
	}
}

// zeroIsUnset lists the only fields whose zero may get lost. For any other, such
// as replicas or runAsUser, that would change what runs.
var zeroIsUnset = []string{
	"AppServiceSpec.restartOnConfigChange", "AppServiceSpec.adopt", "Rollout.autoRollback",
	"Service.headless", "CanaryStep.manual", "Job.suspend", "PreDeploy.irreversible",
	"EnvVar.value", "File.content", "HTTPHeader.value", "GRPCAction.service",
	"VolumeMount.readOnly", "ClaimVolume.readOnly",
	"Probe.initialDelaySeconds", "Probe.timeoutSeconds", "Probe.periodSeconds", "Probe.successThreshold", "Probe.failureThreshold",
}

// meaning returns a spec with one spelling for each quantity, and without the zeros that say nothing.
func meaning(t *testing.T, of *pb.AppServiceSpec) *pb.AppServiceSpec {
	of = proto.CloneOf(of)
	specgen.Visit(of.ProtoReflect(), func(holder protoreflect.Message, field protoreflect.FieldDescriptor) {
		value, empty := holder.Get(field), false
		switch name := specgen.FieldName(field); name {
		case "Resources.requests", "Resources.limits":
			for _, entry := range value.Map().Range {
				respell(t, entry)
			}
		case "Storage.size", "EmptyDirVolume.sizeLimit":
			respell(t, value)
		case "ResourceFieldSelector.divisor":
			empty = respell(t, value) == "0"
		case "AppServiceSpec.resources", "Container.resources": // But a job's, when empty, replace the app's.
			empty = proto.Size(value.Message().Interface()) == 0
		default:
			empty = slices.Contains(zeroIsUnset, name) && value.Equal(field.Default())
		}
		if empty {
			holder.Clear(field)
		}
	})
	return of
}

// respell turns a quantity into an exact fraction, and returns that.
func respell(t *testing.T, field protoreflect.Value) string {
	value := field.Message().Interface().(*structpb.Value)
	data, err := value.MarshalJSON()
	require.NoError(t, err)
	var quantity resource.Quantity
	require.NoError(t, quantity.UnmarshalJSON(data))
	exact, ok := new(big.Rat).SetString(quantity.AsDec().String())
	require.True(t, ok)
	value.Kind = &structpb.Value_StringValue{StringValue: exact.RatString()}
	return exact.RatString()
}

func TestFieldsFromANewerServerAreNotDropped(t *testing.T) {
	for name, part := range map[string]func(*pb.AppServiceSpec) proto.Message{
		"at the top": func(s *pb.AppServiceSpec) proto.Message { return s },
		"deep down":  func(s *pb.AppServiceSpec) proto.Message { return s.GetSidecars()[0].GetEnv()[0] },
	} {
		t.Run(name, func(t *testing.T) {
			app := testkit.App(t, `{"name": "environments/dev/appServices/web", "uid": "u1",
				"spec": {"image": "app", "sidecars": [{"name": "proxy", "image": "proxy", "env": [{"name": "A"}]}]}}`)
			convert(t, app)

			part(app.GetSpec()).ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1))
			object, err := mirror.Convert(&pb.Intent{AppService: app, Namespace: "dev"})
			require.ErrorIs(t, err, mirror.ErrUnknownFields)
			require.Equal(t, "u1", object.IntentUID(), "such an app must still be deletable")
		})
	}
}

// Policy and the workload may not share code, so each has its own copy of the defaults.
func TestPolicyCountsThePodsThatAreRendered(t *testing.T) {
	g := specgen.New(t)
	for range 200 {
		app := g.App()
		objects, err := render.Objects(convert(t, app))
		require.NoError(t, err, "%v", app)
		i := slices.IndexFunc(objects, func(object child.Object) bool {
			_, ok := object.(*appsv1.Deployment)
			return ok
		})
		require.Equal(t, spec.FewestPods(app.GetSpec()), *objects[i].(*appsv1.Deployment).Spec.Replicas, "%v", app)
	}
}
