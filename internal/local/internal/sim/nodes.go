package sim

import (
	"context"
	"fmt"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	nodefast "sigs.k8s.io/kwok/kustomize/stage/node/fast"
	nodeheartbeat "sigs.k8s.io/kwok/kustomize/stage/node/heartbeat"
	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	"sigs.k8s.io/kwok/pkg/config"
	"sigs.k8s.io/kwok/pkg/config/resources"
	"sigs.k8s.io/kwok/pkg/kwok/controllers"
	"sigs.k8s.io/kwok/pkg/utils/informer"
	"sigs.k8s.io/kwok/pkg/utils/lifecycle"

	"berth.dev/berth/internal/local/internal/port"
)

// machine is a simulated node. Its address is from a range that is never routed.
type machine struct{ name, zone, ip string }

var machines = []machine{
	{"sim-a", "local-a", "192.0.2.1"},
	{"sim-b", "local-b", "192.0.2.2"},
	{"sim-c", "local-c", "192.0.2.3"},
}

// NodeNames returns the names of the nodes that Start registers.
func NodeNames() (names []string) {
	for _, m := range machines {
		names = append(names, m.name)
	}
	return names
}

// simulateNodes registers the nodes and has kwok keep them Ready.
func (s *Simulator) simulateNodes(ctx context.Context, kubeletPort int) error {
	for _, m := range machines {
		if err := s.register(ctx, m.node(kubeletPort)); err != nil {
			return fmt.Errorf("register node %s: %w", m.name, err)
		}
	}
	stages, err := parseStages(nodefast.DefaultNodeInit, nodeheartbeat.DefaultNodeHeartbeat)
	if err != nil {
		return fmt.Errorf("read kwok's node stages: %w", err)
	}
	kwok, err := controllers.NewNodeController(controllers.NodeControllerConfig{
		NodePort:             kubeletPort,
		TypedClient:          s.client,
		Lifecycle:            resources.NewStaticGetter(stages),
		PlayStageParallelism: uint(len(machines)),
	})
	if err != nil {
		return err
	}
	events := make(chan informer.Event[*corev1.Node])
	if err := kwok.Start(ctx, events); err != nil {
		return err
	}

	nodes := s.informers.Core().V1().Nodes().Informer()
	if err := s.watch(ctx, nodes); err != nil {
		return err
	}
	return follow(ctx, s, nodes, func(ctx context.Context, node *corev1.Node) error {
		select {
		case events <- informer.Event[*corev1.Node]{Type: informer.Sync, Object: node}:
		case <-ctx.Done():
		}
		return nil
	})
}

// register tells a node that an earlier run has left where its kubelet is now.
func (s *Simulator) register(ctx context.Context, node *corev1.Node) error {
	nodes := s.client.CoreV1().Nodes()
	if _, err := nodes.Create(ctx, node, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored, err := nodes.Get(ctx, node.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		stored.Status.Addresses, stored.Status.DaemonEndpoints = node.Status.Addresses, node.Status.DaemonEndpoints
		_, err = nodes.UpdateStatus(ctx, stored, metav1.UpdateOptions{})
		return err
	})
}

func parseStages(documents ...string) (lifecycle.Lifecycle, error) {
	var stages []*internalversion.Stage
	for _, document := range documents {
		stage, err := config.UnmarshalWithType[*internalversion.Stage](document)
		if err != nil {
			return nil, err
		}
		stages = append(stages, stage)
	}
	return lifecycle.NewLifecycle(stages)
}

func (m machine) node(kubeletPort int) *corev1.Node {
	room := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("4000"),
		corev1.ResourceMemory:           resource.MustParse("16Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
		corev1.ResourcePods:             resource.MustParse("10000"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: m.name,
			Labels: map[string]string{
				corev1.LabelHostname:       m.name,
				corev1.LabelTopologyRegion: "local",
				corev1.LabelTopologyZone:   m.zone,
				corev1.LabelOSStable:       "linux",
				corev1.LabelArchStable:     runtime.GOARCH,
			},
		},
		Status: corev1.NodeStatus{
			Capacity:    room,
			Allocatable: room,
			NodeInfo:    corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: runtime.GOARCH},
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: m.ip},
				{Type: corev1.NodeHostName, Address: m.name},
				// The API server reaches the kubelet by this one.
				{Type: corev1.NodeExternalDNS, Address: port.Host},
			},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubeletPort)}},
		},
	}
}
