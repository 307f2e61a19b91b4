package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/local/internal/kubebin"
	"berth.dev/berth/internal/local/internal/process"
	"berth.dev/berth/internal/local/internal/sim"
)

const (
	pollInterval          = 50 * time.Millisecond
	defaultServiceAccount = "default"
)

// awaitUsable waits for all that a pod needs. It does not try one, since a
// webhook or quota from an earlier run could rightly refuse it.
func (c *Cluster) awaitUsable(ctx context.Context) error {
	if err := c.awaitControllers(ctx); err != nil {
		return err
	}
	for _, name := range sim.NodeNames() {
		if err := await(ctx, func() error { return c.CheckNode(ctx, name) }); err != nil {
			return process.WithLogTail(err, c.dir.File(simulationLog))
		}
	}
	return nil
}

func (c *Cluster) awaitControllers(ctx context.Context) error {
	// After a restart everything looks ready before the controller manager
	// is at work. Seeing it replace an unused object proves that it is.
	err := c.client.CoreV1().ServiceAccounts(metav1.NamespacePublic).Delete(ctx, defaultServiceAccount, metav1.DeleteOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	for _, namespace := range []string{metav1.NamespacePublic, metav1.NamespaceDefault} {
		if err := await(ctx, func() error {
			_, err := c.client.CoreV1().ServiceAccounts(namespace).Get(ctx, defaultServiceAccount, metav1.GetOptions{})
			return err
		}); err != nil {
			return process.WithLogTail(err, c.dir.File(kubebin.ControllerManager+".log"))
		}
	}
	return nil
}

// CheckNode says why a node takes no pods yet. It overlooks cordons and taints that the user added,
// which would never go away.
func (c *Cluster) CheckNode(ctx context.Context, name string) error {
	node, err := c.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	tainted := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	})
	if !ready || tainted {
		return fmt.Errorf("node %s is not ready", name)
	}
	return nil
}

// await repeats check until it passes. If ctx ends first, it reports what was still wrong.
func await(ctx context.Context, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}
