package mirror

import (
	"encoding/json"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// StampOf returns which write an AppService holds, or nil if it does not say.
func StampOf(object *berthv1.AppService) *pb.Stamp {
	etag := object.Annotations[berthv1.AnnotationEtag]
	if !object.Mirrored() || etag == "" || object.WriteTime().IsZero() {
		return nil
	}
	stamp := &pb.Stamp{
		Namespace: object.Namespace, Id: object.Name,
		Etag: etag, WriteTime: timestamppb.New(object.WriteTime()), Generation: int32(object.AppGeneration()),
	}
	if scale, err := specToProto(berthv1.AppServiceSpec{Replicas: object.Spec.Replicas, Autoscaling: object.Spec.Autoscaling}); err == nil {
		stamp.Replicas, stamp.Autoscaling = scale.Replicas, scale.GetAutoscaling()
	}
	return stamp
}

// ToIntent is the reverse of [Convert]: it returns the intent that an AppService mirrors.
func ToIntent(object *berthv1.AppService) *pb.Stray {
	control := object.Spec.Control
	app := &pb.AppService{
		Name: ptr.Deref(control.Intent, berthv1.Intent{}).Name, Uid: object.IntentUID(), UpdateTime: StampOf(object).GetWriteTime(),
	}
	found := &pb.Stray{Key: client.ObjectKeyFromObject(object).String(), Intent: &pb.Intent{AppService: app, Namespace: object.Namespace}}
	if !object.Sealed() {
		found.Flaw = "its custom resource was edited by hand, so it may not be what runs"
		return found
	}
	var err error
	if app.Spec, err = specToProto(object.Spec); err != nil {
		found.Flaw = "the spec of its custom resource is not one that the API can hold"
		return found
	}
	app.Labels, app.Annotations = metadata.Own(object)
	app.Generation, app.Paused = int32(object.AppGeneration()), control.Paused
	if restarted, err := time.Parse(time.RFC3339Nano, control.RestartStamp); err == nil {
		app.RestartTime = timestamppb.New(restarted)
	}
	found.Intent.Routing = routingToProto(control.Routing)
	return found
}

func specToProto(from berthv1.AppServiceSpec) (*pb.AppServiceSpec, error) {
	from.Control = berthv1.Control{}
	data, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	spec := new(pb.AppServiceSpec)
	return spec, protojson.Unmarshal(data, spec)
}

func routingToProto(routing *berthv1.Routing) *pb.Routing {
	switch {
	case routing != nil && routing.Gateway != nil:
		gateway := routing.Gateway
		return &pb.Routing{Gateway: &pb.GatewayReference{Name: gateway.Name, Namespace: gateway.Namespace, SectionName: gateway.SectionName}}
	case routing != nil && routing.IngressClass != nil:
		return &pb.Routing{IngressClass: *routing.IngressClass}
	default:
		return nil
	}
}
