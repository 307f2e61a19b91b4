package report

import (
	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// describes reports whether an AppService's status is about exactly this write
// of an app: not an earlier one, and not someone's edit.
func describes(object *berthv1.AppService, app *pb.AppService) bool {
	return object.Annotations[berthv1.AnnotationEtag] == app.GetEtag() && object.Sealed() &&
		object.Status.ObservedGeneration == object.Generation && object.DeletionTimestamp == nil
}

// convertStatus restates a status in the API's form and numbering.
func convertStatus(status *berthv1.AppServiceStatus, generation int32) *pb.AppServiceStatus {
	counts := status.Replicas
	converted := &pb.AppServiceStatus{
		State:              pb.AppServiceStatus_State(pb.AppServiceStatus_State_value[string(status.State)]),
		ObservedGeneration: &generation,
		ReadyGeneration:    new(int32(min(status.ReadyGeneration, int64(generation)))),
		Replicas: &pb.ReplicaCounts{
			Desired: &counts.Desired, Updated: &counts.Updated, Ready: &counts.Ready,
			Available: &counts.Available, Current: &counts.Current,
		},
		Addresses: status.Addresses,
	}
	for _, c := range status.Conditions {
		converted.Conditions = append(converted.Conditions, &pb.Condition{
			Type: c.Type, Status: string(c.Status), Reason: c.Reason, Message: c.Message,
			ObservedGeneration: generation, LastTransitionTime: timestamppb.New(c.LastTransitionTime.Time),
		})
	}
	for _, p := range status.Problems {
		converted.Problems = append(converted.Problems, &pb.Problem{Reason: p.Reason, Message: p.Message, Hint: p.Hint, Container: p.Container})
	}
	for _, job := range status.Jobs {
		converted.Jobs = append(converted.Jobs, &pb.JobStatus{
			Name: job.Name, Running: job.Running, Message: job.Message,
			LastResult:     pb.JobStatus_Result(pb.JobStatus_Result_value[job.LastResult]),
			LastFinishTime: timestamp(job.LastFinishTime), LastSuccessTime: timestamp(job.LastSuccessTime),
		})
	}
	for _, repair := range status.Repairs {
		converted.Repairs = append(converted.Repairs, &pb.Repair{
			Id: repair.ID, Time: timestamp(&repair.Time), Object: repair.Object, Fields: repair.Fields,
		})
	}
	return converted
}

func timestamp(t *metav1.Time) *timestamppb.Timestamp {
	if t == nil {
		return nil
	}
	return timestamppb.New(t.Time)
}
