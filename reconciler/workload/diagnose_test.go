package workload

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARolloutIsPatientOnlyWithWhatOftenPasses(t *testing.T) {
	waiting := func(reason, message string) corev1.ContainerStatus {
		return corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}}
	}
	crashed := func(status corev1.ContainerStatus, restarts int32) corev1.ContainerStatus {
		status.RestartCount, status.LastTerminationState.Terminated = restarts, &corev1.ContainerStateTerminated{ExitCode: 1}
		return status
	}
	backingOff := waiting("CrashLoopBackOff", "")
	for name, c := range map[string]struct {
		status corev1.ContainerStatus
		age    time.Duration
		reason string
		fatal  bool
	}{
		"starting":                 {waiting("ContainerCreating", ""), time.Hour, "", false},
		"one failed pull":          {waiting("ErrImagePull", "i/o timeout"), time.Second, "IMAGE_PULL_FAILED", false},
		"a registry that is down":  {waiting("ImagePullBackOff", "503 Service Unavailable"), time.Minute, "IMAGE_PULL_FAILED", false},
		"and stays down":           {waiting("ImagePullBackOff", "503 Service Unavailable"), 3 * time.Minute, "IMAGE_PULL_FAILED", true},
		"no such tag":              {waiting("ImagePullBackOff", "manifest unknown"), time.Second, "IMAGE_PULL_FAILED", true},
		"one restart":              {crashed(corev1.ContainerStatus{}, 1), time.Minute, "", false},
		"backing off":              {crashed(backingOff, 1), time.Minute, "CRASH_LOOP", false},
		"a loop":                   {crashed(backingOff, 3), time.Minute, "CRASH_LOOP", true},
		"a loop, between crashes":  {crashed(corev1.ContainerStatus{}, 3), time.Minute, "CRASH_LOOP", true},
		"ready again after a loop": {crashed(corev1.ContainerStatus{Ready: true}, 9), time.Hour, "", false},
	} {
		now := time.Now()
		pod := &corev1.Pod{Status: corev1.PodStatus{StartTime: &metav1.Time{Time: now.Add(-c.age)}, ContainerStatuses: []corev1.ContainerStatus{c.status}}}
		found := append(diagnosePod(pod, new(corev1.PodSpec), now), finding{})[0]
		require.Equal(t, c.reason, found.Reason, name)
		require.Equal(t, c.fatal, found.fatal, name)
	}
}
