package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/local/cluster"
)

func TestImageTags(t *testing.T) {
	t.Parallel()
	const (
		setup, sidecar, app = 0, 1, 2

		done, up, held = "Completed", "ready", "PodInitializing"
		pull           = "ImagePullBackOff"
		crash          = "CrashLoopBackOff after Error 1"
		oom            = "CrashLoopBackOff after OOMKilled 137"
		unready        = "not ready"
	)
	namespace := newNamespace(t)
	for _, test := range []struct {
		tag   string
		on    int
		phase corev1.PodPhase
		want  []string // setup, sidecar, app, bystander
	}{
		{"healthy", app, corev1.PodRunning, []string{done, up, up, up}},
		{"sim-pull-error", app, corev1.PodPending, []string{done, up, pull, up}},
		{"sim-crash", app, corev1.PodRunning, []string{done, up, crash, up}},
		{"sim-oom", app, corev1.PodRunning, []string{done, up, oom, up}},
		{"sim-never-ready", app, corev1.PodRunning, []string{done, up, unready, up}},
		{"sim-pull-error", sidecar, corev1.PodPending, []string{done, pull, held, held}},
		{"sim-crash", sidecar, corev1.PodRunning, []string{done, crash, up, up}},
		{"sim-oom", sidecar, corev1.PodRunning, []string{done, oom, up, up}},
		{"sim-never-ready", sidecar, corev1.PodRunning, []string{done, unready, up, up}},
		{"sim-pull-error", setup, corev1.PodPending, []string{pull, held, held, held}},
		{"sim-crash", setup, corev1.PodPending, []string{crash, held, held, held}},
		{"sim-oom", setup, corev1.PodPending, []string{oom, held, held, held}},
		{"sim-never-ready", setup, corev1.PodPending, []string{unready, held, held, held}},
	} {
		containers := []corev1.Container{
			{Name: "setup", Image: "setup:1"},
			{Name: "sidecar", Image: "sidecar:1", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
			{Name: "app", Image: "app:1"},
			{Name: "bystander", Image: "sim-crash:1"}, // only the tag counts
		}
		containers[test.on].Image = "registry.example:5000/team/app:" + test.tag
		pod := newPod(containers[test.on].Name + "-" + test.tag)
		pod.Spec.InitContainers, pod.Spec.Containers = containers[:app], containers[app:]

		t.Run(pod.Name, func(t *testing.T) {
			t.Parallel()
			awaitPod(t, runPod(t, client, namespace, pod), func(c *assert.CollectT, pod *corev1.Pod) {
				var got []string
				for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
					got = append(got, summarize(status))
				}
				require.Equal(c, test.want, got)
				require.Equal(c, test.phase, pod.Status.Phase)
				require.Equal(c, test.tag == "healthy", isReady(pod))
			})
		})
	}
}

func TestARepeatedEventIsCounted(t *testing.T) {
	t.Parallel()
	pod := runPod(t, client, newNamespace(t), podWith(t,
		`containers: [{name: app, image: "app:sim-wrong-port", readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}]`))
	eventually(t, func(c *assert.CollectT) {
		events, err := client.CoreV1().Events(pod.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=Unhealthy"})
		require.NoError(c, err)
		require.Len(c, events.Items, 1)
		require.Equal(c, "Readiness probe failed: dial tcp "+pod.Status.PodIP+":80: connect: connection refused", events.Items[0].Message)
		require.Greater(c, events.Items[0].Count, int32(1))
	})
}

func TestADeletedPodGoesAfterItsPreStopSleep(t *testing.T) {
	t.Parallel()
	pod := runPod(t, client, newNamespace(t), podWith(t, `containers: [{name: app, image: app, lifecycle: {preStop: {sleep: {seconds: 3}}}}]`))
	pods, deleted := client.CoreV1().Pods(pod.Namespace), time.Now().Truncate(time.Second)
	require.NoError(t, pods.Delete(t.Context(), pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(3600))}))
	eventually(t, func(c *assert.CollectT) {
		_, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		require.True(c, apierrors.IsNotFound(err))
	})
	require.GreaterOrEqual(t, time.Since(deleted), 3*time.Second)
}

func TestALoadBalancerGetsAnAddressUnlessItIsHeld(t *testing.T) {
	t.Parallel()
	services := client.CoreV1().Services(newNamespace(t))
	create := func(meta metav1.ObjectMeta) *corev1.Service {
		service, err := services.Create(t.Context(), &corev1.Service{
			ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		return service
	}
	awaitAddress := func(name string) {
		eventually(t, func(c *assert.CollectT) {
			service, err := services.Get(t.Context(), name, metav1.GetOptions{})
			require.NoError(c, err)
			require.Len(c, service.Status.LoadBalancer.Ingress, 1)
		})
	}
	held := create(metav1.ObjectMeta{Name: "held", Annotations: map[string]string{cluster.PendingAnnotation: "true"}})
	awaitAddress(create(metav1.ObjectMeta{Name: "later"}).Name)

	// This update would conflict if the first Service had been given an address too.
	held.Annotations = nil
	_, err := services.Update(t.Context(), held, metav1.UpdateOptions{})
	require.NoError(t, err)
	awaitAddress(held.Name)
}

func TestJobsFinish(t *testing.T) {
	t.Parallel()
	jobs := client.BatchV1().Jobs(newNamespace(t))
	for tag, want := range map[string]batchv1.JobConditionType{"healthy": batchv1.JobComplete, "sim-crash": batchv1.JobFailed} {
		t.Run(tag, func(t *testing.T) {
			_, err := jobs.Create(t.Context(), &batchv1.Job{
				ObjectMeta: metav1.ObjectMeta{Name: tag},
				Spec: batchv1.JobSpec{BackoffLimit: new(int32(0)), Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
					RestartPolicy: corev1.RestartPolicyNever,
					Containers:    []corev1.Container{{Name: "task", Image: "task:" + tag}},
				}}},
			}, metav1.CreateOptions{})
			require.NoError(t, err)
			eventually(t, func(c *assert.CollectT) {
				job, err := jobs.Get(t.Context(), tag, metav1.GetOptions{})
				require.NoError(c, err)
				require.True(c, slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == want }))
			})
		})
	}
}

func summarize(status corev1.ContainerStatus) string {
	switch state, last := status.State, status.LastTerminationState.Terminated; {
	case state.Terminated != nil:
		return state.Terminated.Reason
	case state.Waiting != nil && last != nil:
		return fmt.Sprintf("%s after %s %d", state.Waiting.Reason, last.Reason, last.ExitCode)
	case state.Waiting != nil:
		return state.Waiting.Reason
	case status.Ready:
		return "ready"
	default:
		return "not ready"
	}
}
