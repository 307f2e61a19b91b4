package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

func migrating(image, rest string) string {
	return `image: "` + image + `", preDeploy: {args: [migrate]}, ` + rest
}

// newMigratedWorld returns a world whose app is ready, after its first run of preDeploy.
func newMigratedWorld(t *testing.T, rest string) *world {
	w := newWorld(t, migrating("app:1", rest))
	w.seen.PreDeploys = new(snapshot.PreDeploys)
	w.pass().begin().end(0).settle().requireStatus("READY")
	return w
}

// begin makes the Job that the plan asks for, with a pod whose command runs.
func (w *world) begin() *world {
	w.t.Helper()
	require.NotNil(w.t, w.plan.Start, "no run was started")
	job := w.plan.Start
	job.CreationTimestamp = metav1.NewTime(w.seen.Time)
	status := corev1.ContainerStatus{Name: "web", ImageID: "app@" + digest("a"), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: job.CreationTimestamp}}}
	pod := corev1.Pod{ObjectMeta: job.ObjectMeta, Spec: job.Spec.Template.Spec, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}}
	w.seen.PreDeploys = &snapshot.PreDeploys{Latest: &snapshot.Run{Job: job, Pods: []corev1.Pod{pod}}, Busy: true}
	return w.pass()
}

// stick has that pod wait for its image instead.
func (w *world) stick() *world {
	waiting := &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "app:2: not found"}
	w.seen.PreDeploys.Latest.Pods[0].Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: waiting}
	return w.pass()
}

// end has the run's command exit.
func (w *world) end(code int32) *world {
	run, how := w.seen.PreDeploys.Latest, map[bool]batchv1.JobConditionType{true: batchv1.JobComplete, false: batchv1.JobFailed}[code == 0]
	pod := &run.Pods[0].Status
	pod.Phase, pod.ContainerStatuses[0].State = corev1.PodFailed, w.exited(code).State
	w.seen.PreDeploys.Busy = false
	return w.finish(run, how)
}

func (w *world) image() string {
	return live[*appsv1.Deployment](w).Spec.Template.Spec.Containers[0].Image
}

func TestNoPodOrJobGetsAnImageBeforePreDeployHasSucceededForIt(t *testing.T) {
	w := newMigratedWorld(t, job("@daily", ``))
	jobImage := func() string {
		return live[*batchv1.CronJob](w).Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image
	}
	w.set(migrating("app:2", job("@daily", ``))).begin().settle().requireStatus("PROGRESSING", "PRE_DEPLOY_RUNNING")
	require.Equal(t, []string{"app:1", "app:1"}, []string{w.image(), jobImage()})
	require.Zero(t, w.app.Status.Replicas.Updated)

	clear(w.seen.Objects)
	require.Empty(t, w.pass().seen.Objects, "what is deleted meanwhile does not come back with the new image")
	w.end(0)
	require.Equal(t, []string{"app:2", "app:2"}, []string{w.image(), jobImage()})
}

func TestPreDeployRunsOnceForEachImageAndCommand(t *testing.T) {
	for spec, runs := range map[string]bool{
		migrating("app:2", `replicas: 5`):                                false,
		migrating("app:2", `env: [{name: A, value: b}]`):                 false,
		migrating("app:2", `control: {restartStamp: now}`):               false,
		migrating("app:1", ``):                                           false,
		migrating("app:1", `control: {pinnedDigest: "`+digest("a")+`"}`): false,
		`image: "app:3"`:       false,
		migrating("app:3", ``): true,
		migrating("app:2", `control: {pinnedDigest: "`+digest("b")+`"}`):     true,
		`image: "app:2", preDeploy: {args: [migrate], timeoutSeconds: 3600}`: true,
	} {
		for _, remade := range []bool{false, true} {
			w := newMigratedWorld(t, ``).set(migrating("app:2", ``)).begin().end(0).settle()
			if remade {
				w.app.Status, w.seen.PreDeploys.Latest = berthv1.AppServiceStatus{}, nil
			}
			require.Equal(t, runs, w.set(spec).plan.Start != nil, "%s; AppService made again: %t", spec, remade)
			require.Equal(t, runs, w.settle().app.Status.State != berthv1.Ready, spec)
		}
	}
}

func TestAFailedPreDeployIsTriedAgainOnlyForARestartOrAChange(t *testing.T) {
	w := newMigratedWorld(t, ``)
	pods := w.podNames()
	w.set(migrating("app:2", ``)).begin().end(3).settle().requireStatus("FAILED", "PRE_DEPLOY_FAILED")
	require.Contains(t, w.app.Status.Problems[0].Message, "exited with code 3")
	require.Equal(t, w.seen.PreDeploys.Latest.Pods[0].Name, w.app.Status.Problems[0].Pod)
	require.Equal(t, pods, w.podNames())

	w.seen.PreDeploys.Latest = nil // A day later, its Job is cleaned up.
	require.Nil(t, w.after(24*time.Hour).plan.Start)
	require.Nil(t, w.set(migrating("app:2", `replicas: 3`)).plan.Start)
	w.requireStatus("FAILED", "PRE_DEPLOY_FAILED")

	w.set(migrating("app:2", `control: {restartStamp: now}`)).begin().end(3)
	w.set(migrating("app:1", ``)).settle().requireStatus("READY")
	w.set(migrating("app:2", `control: {restartStamp: now}`)).begin().end(0).settle().requireStatus("READY")
}

func TestANewerDeployWaitsForARunningPreDeploy(t *testing.T) {
	for _, newer := range []string{migrating("app:3", ``), `image: "app:3"`} {
		w := newMigratedWorld(t, ``).set(migrating("app:2", ``)).begin()
		w.set(newer).after(time.Hour).requireStatus("PROGRESSING", "PRE_DEPLOY_RUNNING")
		require.Nil(t, w.plan.Start)
		require.Empty(t, w.plan.Endings)
		require.Equal(t, "app:1", w.image())
		require.True(t, w.end(0).plan.Start != nil || w.image() == "app:3")
	}
}

func TestARunWhoseJobIsDeletedFailsAndItsPodIsWaitedFor(t *testing.T) {
	w := newMigratedWorld(t, ``).set(migrating("app:2", ``)).begin()
	w.seen.PreDeploys.Latest = nil
	w.pass().requireStatus("FAILED", "PRE_DEPLOY_FAILED")
	require.Nil(t, w.set(migrating("app:3", ``)).plan.Start)
	w.seen.PreDeploys.Busy = false
	require.NotNil(t, w.pass().plan.Start)
}

func TestAPreDeployThatCannotStartFailsTheRolloutAndMakesWay(t *testing.T) {
	w := newMigratedWorld(t, ``).set(migrating("app:2", ``)).begin().stick()
	w.requireStatus("FAILED", "IMAGE_PULL_FAILED", "PRE_DEPLOY_RUNNING")
	require.Empty(t, w.plan.Endings, "the pull may yet succeed")
	require.Contains(t, w.after(11 * time.Minute).plan.Endings[0].Message, "did not start within 10 minutes")

	w = newMigratedWorld(t, ``).set(migrating("app:2", ``)).begin().stick()
	require.Len(t, w.set(migrating("app:3", ``)).plan.Endings, 1)
}

func TestPreDeployWaitsForWhatItNeeds(t *testing.T) {
	w := newMigratedWorld(t, ``)
	w.seen.Dependencies = make([]snapshot.Dependency, 1)
	require.Nil(t, w.set(`image: "app:1", preDeploy: {args: [other]}, dependsOn: [{appService: db}]`).plan.Start)
	w.requireStatus("PROGRESSING", "DEPENDENCY_NOT_READY")

	w.seen.Dependencies = nil
	require.Nil(t, w.set(`image: "app:1", preDeploy: {args: [x], env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: url}}}]}`).plan.Start)
	require.Contains(t, w.app.Status.Problems[0].Hint, "preDeploy.env")

	require.Nil(t, w.set(migrating("app:2", `control: {paused: true}`)).plan.Start)
}

func TestPreDeployHasTheAppsFilesAndDiskAndNoneOfItsTraffic(t *testing.T) {
	const rest = `files: [{path: /a, content: b}], storage: [{name: data, size: 1Gi}], ports: [{containerPort: 80}], selector: {app: web}, podLabels: {app: web}`
	w := newWorld(t, migrating("app:1", rest))
	w.seen.PreDeploys = new(snapshot.PreDeploys)
	pod := w.pass().plan.Start.Spec.Template
	require.Len(t, w.seen.Objects, 2)
	require.Contains(t, w.seen.Objects, child.Key{Kind: "ConfigMap", Name: pod.Labels[render.LabelFiles]})
	require.NotNil(t, live[*corev1.PersistentVolumeClaim](w))
	require.NotContains(t, pod.Labels, "app")
	require.NotContains(t, pod.Labels, berthv1.LabelApp)
	require.Nil(t, pod.Spec.Affinity, "there is no pod yet to run beside")

	w.begin().end(0).settle()
	require.Nil(t, w.set(migrating("app:2", rest)).plan.Start, "its pod is about to get a node")
	require.NotNil(t, w.after(2*time.Minute).plan.Start, "its pod never got one")
	require.Nil(t, w.set(migrating("app:2b", rest)).plan.Start)
	w.pods[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}
	require.Nil(t, w.pass().plan.Start.Spec.Template.Spec.Affinity, "no node takes its pod")

	w.begin().end(0).settle()
	w.pods[0].Spec.NodeName = "a"
	beside := w.set(migrating("app:3", rest)).plan.Start.Spec.Template.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	require.Equal(t, map[string]string{"app": "web"}, beside[0].LabelSelector.MatchLabels, "an adopted pod has only these labels")
}

func TestARunThatHangsOrCannotStartIsStuck(t *testing.T) {
	w := newWorld(t, job("@hourly", `image: app`)).settle()
	run := w.run(corev1.ContainerStatus{Name: "web", State: corev1.ContainerState{Running: new(corev1.ContainerStateRunning)}})
	w.after(90 * time.Minute).requireStatus("READY")
	w.after(time.Hour).requireStatus("READY", "JOB_FAILED")
	require.True(t, w.app.Status.Jobs[0].Stuck)

	run.CreationTimestamp, run.Pods = metav1.NewTime(w.seen.Time), nil
	require.False(t, w.pass().app.Status.Jobs[0].Stuck)
	require.True(t, w.after(2 * time.Minute).app.Status.Jobs[0].Stuck)
}
