//go:build node

package node

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
)

// forward returns an address on loopback that leads to a pod's port until ctx ends.
// Each command gets its own, since one reset connection ends a forward for all.
func (s *site) forward(ctx context.Context, pod, port string) (address string, err error) {
	transport, upgrader, err := spdy.RoundTripperFor(s.config)
	if err != nil {
		return "", err
	}
	url := s.kube.CoreV1().RESTClient().Post().Namespace(s.id).Resource("pods").Name(pod).SubResource("portforward").URL()
	ready, ended := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddresses(spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, url),
		[]string{"127.0.0.1"}, []string{":" + port}, ctx.Done(), ready, io.Discard, io.Discard)
	if err != nil {
		return "", err
	}
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-ended:
		return "", fmt.Errorf("forward to pod %s: %w", pod, err)
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return "", err
	}
	return fmt.Sprint("127.0.0.1:", ports[0].Local), nil
}
