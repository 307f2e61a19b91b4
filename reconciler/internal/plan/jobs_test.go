package plan_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/reconciler/internal/snapshot"
)

func job(schedule, rest string) string {
	return `jobs: [{name: report, args: [x], schedule: "` + schedule + `"}], ` + rest
}

func TestANewScheduleDoesNotMakeUpForTimesBeforeIt(t *testing.T) {
	w := newWorld(t, job("@yearly", `image: "app:1"`))
	deadline := func() *int64 { return live[*batchv1.CronJob](w).Spec.StartingDeadlineSeconds }
	require.Nil(t, deadline())
	w.set(job("0 3 * * *", `image: "app:1"`)).after(time.Hour)
	require.NotNil(t, deadline())
	live[*batchv1.CronJob](w).Status.LastScheduleTime = new(metav1.NewTime(w.seen.Time))
	w.pass()
	require.Nil(t, deadline(), "from now on an outage only delays a run")
}

func TestAHeldRolloutDoesNotHoldAJobsSchedule(t *testing.T) {
	w := newWorld(t, job("@yearly", `image: "app:1"`)).settle()
	w.seen.Dependencies = make([]snapshot.Dependency, 1)
	const held = `image: "app:2", dependsOn: [{appService: db}]`
	cron := live[*batchv1.CronJob](w.set(job("@daily", held)).pass())
	require.Equal(t, []string{"@daily", "app:1"}, []string{cron.Spec.Schedule, cron.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image})
	require.Nil(t, live[*batchv1.CronJob](w.set(held)))
}

// run starts a run of the job, whose one pod has these containers.
func (w *world) run(containers ...corev1.ContainerStatus) *snapshot.Run {
	cron := live[*batchv1.CronJob](w)
	created := metav1.ObjectMeta{Name: "run", Labels: cron.Spec.JobTemplate.Labels, OwnerReferences: ownedBy(cron), CreationTimestamp: metav1.NewTime(w.seen.Time)}
	w.seen.Runs = []snapshot.Run{{
		Job:  &batchv1.Job{ObjectMeta: created, Spec: cron.Spec.JobTemplate.Spec},
		Pods: []corev1.Pod{{ObjectMeta: created, Status: corev1.PodStatus{ContainerStatuses: containers}}},
	}}
	return &w.seen.Runs[0]
}

func (w *world) exited(code int32) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: "web", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.NewTime(w.seen.Time)}}}
}

func (w *world) finish(run *snapshot.Run, how batchv1.JobConditionType) *world {
	run.Status.Conditions = []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.seen.Time)}}
	return w.after(time.Second)
}

func TestARunThatAnInjectedSidecarKeepsAliveIsEndedWithItsCommandsResult(t *testing.T) {
	w := newWorld(t, job("@daily", `image: app`)).settle()
	run := w.run(w.exited(0), corev1.ContainerStatus{Name: "istio-proxy", State: corev1.ContainerState{Running: new(corev1.ContainerStateRunning)}})
	require.Empty(t, w.after(time.Second).plan.Endings)
	ending := w.after(time.Minute).plan.Endings[0]
	run.Annotations = map[string]string{snapshot.AnnotationEnded: ending.Message, snapshot.AnnotationSucceeded: strconv.FormatBool(ending.Succeeded)}
	w.finish(run, batchv1.JobFailed).requireStatus("READY")
	require.Equal(t, "SUCCEEDED", w.app.Status.Jobs[0].LastResult)
	require.Contains(t, w.app.Status.Jobs[0].Message, "istio-proxy")
}

func TestARunThatCannotStartIsShownAndEndedOnceTheJobIsMended(t *testing.T) {
	w := newWorld(t, job("@daily", `image: "app:1"`)).settle()
	w.run(corev1.ContainerStatus{Name: "web", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}})
	w.after(time.Hour).requireStatus("READY", "JOB_FAILED")
	require.Empty(t, w.plan.Endings, "the pull may yet succeed")
	require.Len(t, w.set(job("@daily", `image: "app:2"`)).pass().plan.Endings, 1)
}

func TestAFailedRunIsAProblemUntilOneSucceeds(t *testing.T) {
	w := newWorld(t, job("@daily", `image: app`)).settle()
	w.run(w.exited(3))
	require.Contains(t, w.pass().app.Status.Problems[0].Message, "being tried again")
	w.finish(w.run(w.exited(3)), batchv1.JobFailed).requireStatus("READY", "JOB_FAILED")
	require.Equal(t, "The last run of job report failed. Its command exited with code 3.", w.app.Status.Problems[0].Message)
	require.Equal(t, "run", w.app.Status.Problems[0].Pod)
	w.finish(w.run(w.exited(0)), batchv1.JobComplete).requireStatus("READY")

	w.seen.Events = map[types.UID]snapshot.Events{"": {{Reason: "Evicted", Message: "Usage of EmptyDir volume exceeds the limit."}}}
	w.finish(w.run(w.exited(0)), batchv1.JobComplete)
	w.seen.Events = nil
	w.pass().requireStatus("READY", "JOB_FAILED")
}

func TestAJobHasTheAppsNativeSidecarsAndNoOtherContainer(t *testing.T) {
	w := newWorld(t, job("@daily", `image: app, sidecars: [{name: logs, image: logs}],
		initContainers: [{name: migrate, image: app}, {name: proxy, image: proxy, restartPolicy: Always}]`))
	pod := live[*batchv1.CronJob](w).Spec.JobTemplate.Spec.Template.Spec
	require.Equal(t, []any{1, 1, "proxy"}, []any{len(pod.Containers), len(pod.InitContainers), pod.InitContainers[0].Name})
}
