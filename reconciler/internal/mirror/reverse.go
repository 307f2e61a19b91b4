package mirror

import (
	"cmp"
	"encoding/json"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// maxStampBytes is the server's limit, which only an edit can exceed. One such stamp would end the link.
const maxStampBytes = 1 << 10

// StampOf returns which write an AppService holds, or nil if it was not made by the mirror.
func StampOf(object *berthv1.AppService) *pb.Stamp {
	if !object.Mirrored() {
		return nil
	}
	stamp := &pb.Stamp{
		Namespace: object.Namespace, Id: object.Name,
		Etag: object.Annotations[berthv1.AnnotationEtag], WriteTime: timestamppb.New(object.WriteTime()),
		Generation: int32(object.AppGeneration()), Edited: !object.Sealed(),
	}
	if len(object.Spec.Routes) > 0 {
		stamp.Routing = cmp.Or(routingToProto(object.Spec.Control.Routing), new(pb.Routing))
	}
	if scale, err := specToProto(berthv1.AppServiceSpec{Replicas: object.Spec.Replicas, Autoscaling: object.Spec.Autoscaling}); err == nil {
		stamp.Replicas, stamp.Autoscaling = scale.Replicas, scale.GetAutoscaling()
	}
	if proto.Size(stamp) > maxStampBytes {
		return &pb.Stamp{Namespace: object.Namespace, Id: object.Name, Edited: true}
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
	app.Generation, app.Paused, app.PinnedDigest = int32(object.AppGeneration()), control.Paused, control.PinnedDigest
	if restarted, err := time.Parse(time.RFC3339Nano, control.RestartStamp); err == nil {
		app.RestartTime = timestamppb.New(restarted)
	}
	app.Secrets = pinsOf(control.Secrets)
	app.Canary = canaryToProto(control.Canary)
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
	if routing == nil {
		return nil
	}
	converted := &pb.Routing{IngressClass: ptr.Deref(routing.IngressClass, ""), DrainSeconds: routing.DrainSeconds}
	if gateway := routing.Gateway; gateway != nil {
		converted.Gateway = &pb.GatewayReference{Name: gateway.Name, Namespace: gateway.Namespace, SectionName: gateway.SectionName}
	}
	return converted
}
