//go:build node

package node

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/test/harness/metrics"
)

// startPrometheus runs it on this machine, which has processor time to spare. Only the cases with canaries need it.
func (s *site) startPrometheus(t *testing.T) {
	if host := os.Getenv("NODE_HOST"); host != "" && s.routed {
		s.prometheus = metrics.Start(t, metrics.Config{Kubernetes: s.kube, Host: host})
	}
}

// killReconcilerPod deletes it with no grace period, and returns once another pod is ready.
func (s *site) killReconcilerPod(t *testing.T) {
	pod := s.awaitPod(t, selectorOf(reconcilerRelease))
	require.NoError(t, s.kube.CoreV1().Pods(s.id).Delete(s.ctx, pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}))
	require.NotEqual(t, pod, s.awaitPod(t, selectorOf(reconcilerRelease)))
}
