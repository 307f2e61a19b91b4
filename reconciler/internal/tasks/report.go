package tasks

import (
	"context"
	"strconv"

	"google.golang.org/protobuf/types/known/timestamppb"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// ownerOf returns the mirrored app whose task a Job is, or nil. The label alone could be an earlier app's.
func (c *Controller) ownerOf(ctx context.Context, job *batchv1.Job) (*berthv1.AppService, error) {
	app, err := c.mirrored(ctx, job.Namespace, job.Labels[berthv1.LabelApp])
	if err != nil || app == nil || child.Owns(app, job) {
		return app, err
	}
	owner, schedule := metav1.GetControllerOfNoCopy(job), new(batchv1.CronJob)
	if owner == nil {
		return nil, nil
	}
	err = c.cluster.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: owner.Name}, schedule)
	if err != nil || schedule.UID != owner.UID || !child.Owns(app, schedule) {
		return nil, client.IgnoreNotFound(err)
	}
	return app, nil
}

// reportOn restates a run in the API's form.
func reportOn(app *berthv1.AppService, run snapshot.Run, result runs.Result, logTail string) *pb.TaskReport {
	revision, _ := strconv.ParseInt(run.Annotations[render.AnnotationTaskRevision], 10, 32)
	task := &pb.Task{
		Name: names.Task(app.Spec.Control.Intent.Name, run.Name), Kind: pb.Task_SCHEDULED, Job: run.Labels[render.LabelJob], Revision: int32(revision),
		State: pb.Task_State(pb.Task_State_value[string(result.State)]), ExitCode: result.ExitCode,
		CreateTime: timeOf(&run.CreationTimestamp), StartTime: timeOf(result.Start), EndTime: timeOf(result.End),
	}
	failure := reason.JobFailed
	switch run.Labels[render.LabelTaskKind] {
	case render.KindRequested:
		task.Kind, failure = pb.Task_REQUESTED, reason.TaskFailed
	case render.KindPreDeploy:
		task.Kind, failure = pb.Task_PRE_DEPLOY, reason.PreDeployFailed
	}
	if pod := run.LastPod(); pod != nil && render.MainOf(app, &pod.Spec) != nil {
		task.Image = render.MainOf(app, &pod.Spec).Image
	}
	switch {
	case result.Cancelled:
		task.State = pb.Task_CANCELLED
	case result.Unseen:
		task.State, task.Problems = pb.Task_LOST, []*pb.Problem{problemOf(reason.TaskLost, result.Message)}
	case result.NeverStarted, result.State == berthv1.RunPending && result.Message != "":
		task.Problems = []*pb.Problem{problemOf(reason.TaskNotStarted, result.Message)}
	case result.State == berthv1.RunFailed:
		task.Problems = []*pb.Problem{problemOf(failure, result.Message)}
		task.Problems[0].LogTail = logTail
	}
	return &pb.TaskReport{Task: task, AppUid: app.IntentUID(), RunUid: string(run.UID)}
}

func problemOf(name reason.Reason, message string) *pb.Problem {
	return &pb.Problem{Reason: name, Message: message, Hint: reason.Lookup(name).Hint}
}

func timeOf(t *metav1.Time) *timestamppb.Timestamp {
	if t == nil {
		return nil
	}
	return timestamppb.New(t.Time)
}
