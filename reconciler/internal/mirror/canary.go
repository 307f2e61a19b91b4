package mirror

import (
	"encoding/json"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// canaryOf converts by way of JSON, which the two forms share as those of a spec do. Both always have one.
func canaryOf(control *pb.CanaryControl) (converted berthv1.CanaryControl) {
	if control != nil {
		data, _ := protojson.Marshal(control)
		_ = json.Unmarshal(data, &converted)
	}
	return converted
}

func canaryToProto(control berthv1.CanaryControl) *pb.CanaryControl {
	converted := new(pb.CanaryControl)
	if data, _ := json.Marshal(control); protojson.Unmarshal(data, converted) != nil || proto.Size(converted) == 0 {
		return nil
	}
	return converted
}
