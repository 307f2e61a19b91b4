package mirror

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/json"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// ErrUnknownFields means that an intent uses fields that are newer than this
// reconciler. Mirroring the rest would run something that no one asked for.
var ErrUnknownFields = errors.New("the spec uses fields that this cluster's reconciler does not know")

// Convert returns the AppService that mirrors an intent. It is usable for a
// delete even if there is an error.
func Convert(intent *pb.Intent) (*berthv1.AppService, error) {
	app := intent.GetAppService()
	name, _ := names.ParseApp(app.GetName())
	object := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{
		Namespace:   intent.GetNamespace(),
		Name:        name.ID,
		Labels:      map[string]string{berthv1.LabelApp: name.ID, berthv1.LabelEnvironment: name.Environment},
		Annotations: maps.Clone(app.GetAnnotations()),
		Finalizers:  []string{berthv1.Finalizer},
	}}
	maps.Copy(object.Labels, app.GetLabels())
	err := convertSpec(app.GetSpec(), &object.Spec)
	object.Spec.Control = controlOf(intent)
	object.Seal(app.GetEtag(), app.GetUpdateTime().AsTime())
	metadata.Annotate(object, berthv1.AnnotationTraceParent, app.GetTraceParent())
	return object, err
}

func controlOf(intent *pb.Intent) berthv1.Control {
	app := intent.GetAppService()
	control := berthv1.Control{
		Intent: &berthv1.Intent{Name: app.GetName(), UID: app.GetUid(), Generation: int64(app.GetGeneration())},
		Paused: app.GetPaused(), Rollback: app.GetRollback() != nil,
		PinnedDigest: app.GetPinnedDigest(), Canary: canaryOf(app.GetCanary()), Secrets: CopiesOf(app.GetSecrets()),
	}
	if app.GetRestartTime() != nil {
		control.RestartStamp = app.GetRestartTime().AsTime().Format(time.RFC3339Nano)
	}
	if app.GetDeleteTime() != nil {
		control.Deletion = &berthv1.Deletion{Orphan: app.GetDeletion().GetOrphan(), DeleteStorage: app.GetDeletion().GetDeleteStorage()}
	}
	if routing := intent.GetRouting(); proto.Size(routing) > 0 {
		control.Routing = &berthv1.Routing{DrainSeconds: routing.DrainSeconds}
		if class := routing.GetIngressClass(); class != "" {
			control.Routing.IngressClass = &class
		}
		if gateway := routing.GetGateway(); gateway != nil {
			control.Routing.Gateway = &berthv1.GatewayReference{
				Name: gateway.GetName(), Namespace: gateway.GetNamespace(), SectionName: gateway.GetSectionName(),
			}
		}
	}
	return control
}

func convertSpec(from *pb.AppServiceSpec, to *berthv1.AppServiceSpec) error {
	data, err := protojson.Marshal(from)
	if err != nil {
		return err
	}
	unknown, err := json.UnmarshalStrict(data, to)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return fmt.Errorf("convert the spec: %w", err)
	}
	applySchemaDefaults(to.Container)
	for _, c := range slices.Concat(to.InitContainers, to.Sidecars) {
		applySchemaDefaults(c.Container)
	}
	if hasUnknownFields(from) {
		return ErrUnknownFields
	}
	return nil
}

// applySchemaDefaults does what the API server would do to Kubernetes' own
// types on the way in, where it would break the seal.
func applySchemaDefaults(c berthv1.Container) {
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe, c.StartupProbe} {
		if probe != nil && probe.GRPC != nil && probe.GRPC.Service == nil {
			probe.GRPC.Service = new("")
		}
	}
}

func hasUnknownFields(spec *pb.AppServiceSpec) bool {
	var known pb.AppServiceSpec
	data, err := proto.Marshal(spec)
	return err != nil || proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, &known) != nil || proto.Size(&known) != len(data)
}
