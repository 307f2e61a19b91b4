package link

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/version"
)

// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=kube-system,verbs=get

// identity says which cluster a reconciler speaks for.
type identity struct {
	id         string
	kubernetes kubernetes.Interface
}

func newIdentity(id string, config *rest.Config) (identity, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 10 * time.Second
	clients, err := kubernetes.NewForConfig(config)
	return identity{id, clients}, err
}

// hello asks the cluster each time, as it may have been upgraded, or rebuilt
// behind the same address.
func (i identity) hello(ctx context.Context) (*pb.Hello, error) {
	system, err := i.kubernetes.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("ask the cluster its identity: %w", err)
	}
	release, err := i.kubernetes.Discovery().ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("ask the cluster its version: %w", err)
	}
	return &pb.Hello{
		Cluster: i.id, ReconcilerVersion: version.String(),
		KubernetesVersion: release.GitVersion, KubernetesUid: string(system.UID),
	}, nil
}
