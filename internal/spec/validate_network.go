package spec

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/ports"
)

func (v *Violations) checkNetwork(spec *pb.AppServiceSpec, at Path) {
	v.checkPorts(spec, at)
	v.checkService(spec, at.Field("service"))
	routes := firstUse{}
	for i, route := range spec.GetRoutes()[:min(len(spec.GetRoutes()), mostCompared)] {
		at := at.Field("routes").Index(i)
		v.unique(routes, names.Route(route.GetHost(), route.GetPath()), at)
		if strings.HasSuffix(route.GetPath(), "*") {
			v.Addf(at.Field("path"), "is a prefix already, and * would be taken literally; remove it")
		}
		v.checkRoutePort(spec, route, at.Field("port"))
	}
}

func isExposed(port *pb.Port) bool { return port.Expose == nil || port.GetExpose() }

func servicePort(port *pb.Port) int32 { return cmp.Or(port.GetServicePort(), port.GetContainerPort()) }

// HasService reports whether an app gets a Service.
func HasService(spec *pb.AppServiceSpec) bool {
	if service := spec.GetService(); service != nil && service.Enabled != nil {
		return service.GetEnabled()
	}
	return slices.ContainsFunc(spec.GetPorts(), isExposed)
}

type containerPort interface {
	GetName() string
	GetContainerPort() int32
	GetProtocol() string
}

func portKey(number int32, port containerPort) string {
	return fmt.Sprintf("%d/%s", number, cmp.Or(port.GetProtocol(), "TCP"))
}

func (v *Violations) checkPorts(spec *pb.AppServiceSpec, at Path) {
	// A pod's containers share one network, so these are unique across them.
	names, numbers := firstUse{}, firstUse{}
	inPod := func(port containerPort, at Path) bool {
		return (port.GetName() == "" || v.unique(names, port.GetName(), at.Field("name"))) &&
			v.unique(numbers, portKey(port.GetContainerPort(), port), at.Field("containerPort"))
	}
	serviceNames, serviceNumbers, nodePorts := firstUse{}, firstUse{}, firstUse{}
	behindNodePort := map[int32]int32{}
	for i, port := range spec.GetPorts() {
		at := at.Field("ports").Index(i)
		if !inPod(port, at) || !isExposed(port) {
			continue
		}
		number := servicePort(port)
		if v.unique(serviceNumbers, portKey(number, port), at.Field("servicePort")) {
			generated := ports.DefaultName(number, port.GetProtocol())
			v.unique(serviceNames, cmp.Or(port.GetServicePortName(), port.GetName(), generated), at.Field("servicePortName"))
		}
		switch {
		case port.NodePort == nil:
		case cmp.Or(spec.GetService().GetType(), "ClusterIP") == "ClusterIP":
			v.Addf(at.Field("nodePort"), "needs service.type NodePort or LoadBalancer")
		default:
			// Kubernetes gives TCP and UDP one node port only if they share the Service's.
			v.unique(nodePorts, portKey(port.GetNodePort(), port), at.Field("nodePort"))
			if other, taken := behindNodePort[port.GetNodePort()]; taken && other != number {
				v.Addf(at.Field("nodePort"), "is already that of another port number; choose another")
			}
			behindNodePort[port.GetNodePort()] = number
		}
	}
	for at, c := range OtherContainers(spec, at) {
		for i, port := range c.GetPorts() {
			inPod(port, at.Field("ports").Index(i))
		}
	}
}

func (v *Violations) checkService(spec *pb.AppServiceSpec, at Path) {
	service := spec.GetService()
	v.checkAnnotations(service.GetAnnotations(), at.Field("annotations"))
	if service == nil || service.Enabled != nil && !service.GetEnabled() {
		return
	}
	if service.GetHeadless() && cmp.Or(service.GetType(), "ClusterIP") != "ClusterIP" {
		v.Addf(at.Field("headless"), "needs the type ClusterIP")
	}
	v.checkTraffic(service, at)
	if asksForAnything(service) && !slices.ContainsFunc(spec.GetPorts(), isExposed) && (!service.GetEnabled() || !service.GetHeadless()) {
		v.Addf(at, "needs an exposed port; add one to ports, or set both enabled and headless")
	}
}

func asksForAnything(service *pb.Service) bool {
	for field, value := range service.ProtoReflect().Range {
		if field.Kind() != protoreflect.BoolKind || value.Bool() {
			return true
		}
	}
	return false
}

func (v *Violations) checkTraffic(service *pb.Service, at Path) {
	kind := cmp.Or(service.GetType(), "ClusterIP")
	if service.GetExternalTrafficPolicy() != "" && kind == "ClusterIP" {
		v.Addf(at.Field("externalTrafficPolicy"), "needs the type NodePort or LoadBalancer")
	}
	if len(service.GetLoadBalancerSourceRanges()) > 0 && kind != "LoadBalancer" {
		v.Addf(at.Field("loadBalancerSourceRanges"), "needs the type LoadBalancer")
	}
	for i, network := range service.GetLoadBalancerSourceRanges() {
		if !isNetwork(network) {
			v.Addf(at.Field("loadBalancerSourceRanges").Index(i), "must be a network such as 192.0.2.0/24, or 192.0.2.5/32 for one address")
		}
	}
}

func isNetwork(text string) bool {
	network, err := netip.ParsePrefix(text)
	return err == nil && network == network.Masked() && !network.Addr().Is4In6()
}

func (v *Violations) checkRoutePort(spec *pb.AppServiceSpec, route *pb.Route, at Path) {
	served := HasService(spec)
	candidates := make([]ports.Port, len(spec.GetPorts()))
	for i, port := range spec.GetPorts() {
		candidates[i] = ports.Port{Name: port.GetName(), Number: port.GetContainerPort(), Protocol: port.GetProtocol(), Exposed: served && isExposed(port)}
	}
	wanted := ports.Reference{Name: route.GetPort().GetStringValue(), Number: int32(route.GetPort().GetNumberValue())}
	_, err := ports.ForRoute(candidates, wanted)
	if route.Port != nil && (wanted == ports.Reference{} || float64(wanted.Number) != route.GetPort().GetNumberValue()) {
		err = ports.ErrUnknown // It is neither a name nor a whole number.
	}
	if err != nil {
		v.Addf(at, "%v", err)
	}
}
