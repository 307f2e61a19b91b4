package mirror_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit/specgen"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// notInTheAPI lists what only a custom resource can say. All but the first are
// fields of Kubernetes' own types, which a podPatch reaches.
var notInTheAPI = []string{
	"AppServiceSpec.control",
	"ConfigMapVolume.defaultUser", "EmptyDirVolume.mode", "EnvVarSource.fileKeyRef",
	"GRPCAction.mode", "HTTPGetAction.protocol", "KeyToPath.user",
	"Lifecycle.stopSignal", "LifecycleHandler.tcpSocket",
	"PodSecurityContext.seLinuxChangePolicy", "PodSecurityContext.supplementalGroupsPolicy", "PodSecurityContext.windowsOptions",
	"Resources.claims", "SecretVolume.defaultUser", "SecurityContext.procMount", "SecurityContext.windowsOptions",
	"VolumeMount.bindMountOptions", "VolumeMount.mountPropagation", "VolumeMount.recursiveReadOnly", "VolumeMount.subPathExpr",
}

func TestTheAPIAndTheCustomResourceHaveTheSameFields(t *testing.T) {
	var onlyInProto, onlyInGo []string
	var compare func(message protoreflect.MessageDescriptor, goType reflect.Type)
	compare = func(message protoreflect.MessageDescriptor, goType reflect.Type) {
		unmatched := jsonFields(goType)
		for _, field := range specgen.Fields(message) {
			twin, ok := unmatched[field.JSONName()]
			delete(unmatched, field.JSONName())
			switch {
			case !ok:
				onlyInProto = append(onlyInProto, specgen.FieldName(field))
			case specgen.HasFields(field):
				compare(field.Message(), twin)
			}
		}
		for name := range unmatched {
			onlyInGo = append(onlyInGo, string(message.Name())+"."+name)
		}
	}
	compare(new(pb.AppServiceSpec).ProtoReflect().Descriptor(), reflect.TypeFor[berthv1.AppServiceSpec]())

	require.Empty(t, onlyInProto, "add these to reconciler/api")
	slices.Sort(onlyInGo)
	require.Equal(t, notInTheAPI, slices.Compact(onlyInGo), "add a new field to proto/, or else to notInTheAPI")
}

// jsonFields returns the types of the fields that a struct has in JSON, looking through pointers and lists.
func jsonFields(goType reflect.Type) map[string]reflect.Type {
	for goType.Kind() != reflect.Struct {
		goType = goType.Elem()
	}
	fields := map[string]reflect.Type{}
	for field := range goType.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		} else {
			maps.Copy(fields, jsonFields(field.Type))
		}
	}
	return fields
}
