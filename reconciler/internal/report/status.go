package report

import (
	"context"
	"encoding/json"

	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// describes reports whether an AppService's status is about exactly this write
// of an app: not an earlier one, and not someone's edit.
func describes(object *berthv1.AppService, app *pb.AppService) bool {
	return object.Annotations[berthv1.AnnotationEtag] == app.GetEtag() && object.Sealed() &&
		object.Status.ObservedGeneration == object.Generation && object.DeletionTimestamp == nil
}

// convertStatus restates a status in the API's form and numbering. As with a spec, the
// two forms share their JSON, so no field is copied by hand. What only the operator needs is dropped.
func convertStatus(status *berthv1.AppServiceStatus, generation int32) *pb.AppServiceStatus {
	converted := new(pb.AppServiceStatus)
	data, _ := json.Marshal(status) // API types always have a JSON form.
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, converted); err != nil {
		// Only a hand edit of the status can cause this, and the next pass puts that right.
		converted = &pb.AppServiceStatus{State: pb.AppServiceStatus_PROGRESSING}
	}
	converted.ObservedGeneration, converted.ReadyGeneration = &generation, new(min(converted.GetReadyGeneration(), generation))
	for _, condition := range converted.GetConditions() {
		condition.ObservedGeneration = generation
	}
	return converted
}

// statusOf adds what crashed containers wrote, which the AppService does not hold.
func (r *Reporter) statusOf(ctx context.Context, object *berthv1.AppService, generation int32) *pb.AppServiceStatus {
	converted := convertStatus(&object.Status, generation)
	for i, problem := range converted.GetProblems() {
		problem.LogTail = r.logTail(ctx, object.Namespace, object.Status.Problems[i])
	}
	return converted
}
