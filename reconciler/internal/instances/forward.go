package instances

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/internal/tunnel"
)

func (s *service) forward(ctx context.Context, query *pb.PortForwardQuery, stream *tunnel.Stream) error {
	release, err := s.admit(ctx, query.GetApp(), "portforward")
	if err != nil {
		return err
	}
	defer release()
	pod, _, err := s.choose(ctx, query.GetApp(), query.GetRequest().GetInstance(), "")
	if err != nil {
		return err
	}
	port, err := pod.port(query.GetRequest().GetPort())
	if err != nil {
		return err
	}
	if err := stream.Send(&pb.PortForwardResponse{Message: &pb.PortForwardResponse_Started{Started: &pb.InstanceTarget{Instance: pod.Name, Port: port}}}); err != nil {
		return err
	}
	first := new(pb.PortForwardRequest)
	if err := stream.Recv(first); err != nil {
		return err
	}
	connection, err := s.dial(ctx, pod)
	if err == nil {
		defer connection.Close()
		defer context.AfterFunc(ctx, func() { connection.Close() })()
		err = carry(connection, port, first, stream)
	}
	if err != nil {
		return fmt.Errorf("the connection to port %d of %s failed: %w", port, pod.Name, err)
	}
	return nil
}

// port resolves a number, the name of a TCP port, or "" for the first of those.
func (p Pod) port(wanted string) (int32, error) {
	// A pod in the node's network would lead to whatever listens on the node's loopback.
	if number, err := strconv.ParseUint(wanted, 10, 16); err == nil && number > 0 && !p.Spec.HostNetwork {
		return int32(number), nil
	}
	var known []string
	for _, container := range p.Spec.Containers {
		for _, port := range container.Ports {
			number := strconv.Itoa(int(port.ContainerPort))
			switch {
			case port.Protocol != corev1.ProtocolTCP:
			case wanted == "" || wanted == port.Name || wanted == number:
				return port.ContainerPort, nil
			case port.Name != "":
				known = append(known, port.Name)
			}
		}
	}
	return 0, tunnel.Fail(pb.Failure_NOT_FOUND, "%s has no TCP port %q; give a number from 1 to 65535, or one of the names %q", p.Name, wanted, known)
}

func (s *service) dial(ctx context.Context, pod Pod) (httpstream.Connection, error) {
	transport, upgrader, err := spdy.RoundTripperFor(s.config)
	if err != nil {
		return nil, err
	}
	address := s.kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), nil)
	if err != nil {
		return nil, err
	}
	connection, _, err := spdy.NegotiateStreaming(upgrader, &http.Client{Transport: transport}, request, portforward.PortForwardProtocolV1Name)
	return connection, err
}

// carry speaks Kubernetes' protocol for one connection. client-go's own forwarder can only take them from a local listener.
func carry(connection httpstream.Connection, port int32, first *pb.PortForwardRequest, stream *tunnel.Stream) error {
	open := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return connection.CreateStream(headers)
	}
	failures, err := open(corev1.StreamTypeError)
	if err != nil {
		return err
	}
	failures.Close() // That is only the sending half.
	failure := make(chan []byte, 1)
	go func() {
		message, _ := io.ReadAll(io.LimitReader(failures, 4<<10)) // A break shows on the other stream too.
		failure <- message
	}()
	data, err := open(corev1.StreamTypeData)
	if err != nil {
		return err
	}
	go func() {
		defer data.Close()
		for next, err := first, error(nil); err == nil; err = stream.Recv(next) {
			if len(next.GetData()) > 0 {
				_, _ = data.Write(next.GetData()) // The pod is free to hang up without reading.
			}
		}
	}()
	if _, err := io.Copy(sender(func(chunk []byte) error {
		return stream.Send(&pb.PortForwardResponse{Message: &pb.PortForwardResponse_Data{Data: chunk}})
	}), data); err != nil {
		return err
	}
	_ = data.Reset() // Bytes that the pod has not read would hold up the other stream.
	if message := <-failure; len(message) > 0 {
		return fmt.Errorf("%s", message)
	}
	return nil
}
