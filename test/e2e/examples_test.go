package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"berth.dev/berth/test/harness"
)

func TestTheExamplesBecomeReady(t *testing.T) {
	s := newStack(t)
	// The examples claim this standard, so the cluster is told to refuse pods that fall short.
	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")

	apply := harness.Start(t, program("berth"), "apply", "-f", "../../deploy/examples", "--wait", "--timeout", "80s",
		"--server", s.server.GRPC, "--token", harness.Token, "-e", "dev")
	require.NoError(t, apply.Wait(), apply.Output())
	for _, id := range []string{"api", "database", "web", "worker"} {
		s.reach(id, "READY")
	}

	read[networkingv1.Ingress](s, "web")
	absent[corev1.Service](s, "worker")
	read[autoscalingv2.HorizontalPodAutoscaler](s, "api")
	read[corev1.Service](s, "database")
	read[corev1.PersistentVolumeClaim](s, "database-backups")
	read[batchv1.CronJob](s, "database-backup")
}
