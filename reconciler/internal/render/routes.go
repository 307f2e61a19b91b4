package render

import (
	"cmp"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/ports"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

// host is one host's routes.
type host struct {
	name      string
	paths     []routePath
	tlsSecret []string
}

type routePath struct {
	prefix string
	// port is a port of the Service.
	port int32
}

func renderRoutes(app *berthv1.AppService) ([]child.Object, error) {
	hosts, err := groupByHost(app)
	if len(hosts) == 0 {
		return nil, err
	}
	routing := ptr.Deref(app.Spec.Control.Routing, berthv1.Routing{})
	if routing.Gateway == nil {
		return []child.Object{renderIngress(app, hosts, routing.IngressClass)}, nil
	}
	// An HTTPRoute's rules apply to all of its hosts, so each host has its own.
	var routes []child.Object
	for _, host := range hosts {
		routes = append(routes, renderHTTPRoute(app, host, *routing.Gateway))
	}
	return routes, nil
}

func groupByHost(app *berthv1.AppService) (hosts []*host, _ error) {
	for n, route := range app.Spec.Routes {
		port, err := RoutePort(app, route)
		if err != nil {
			return nil, fmt.Errorf("routes[%d].port %w", n, err)
		}
		i := slices.IndexFunc(hosts, func(h *host) bool { return h.name == route.Host })
		if i < 0 {
			i, hosts = len(hosts), append(hosts, &host{name: route.Host})
		}
		hosts[i].paths = append(hosts[i].paths, routePath{cmp.Or(route.Path, "/"), renderServicePort(port).Port})
		if route.TLSSecret != "" && !slices.Contains(hosts[i].tlsSecret, route.TLSSecret) {
			hosts[i].tlsSecret = append(hosts[i].tlsSecret, route.TLSSecret)
		}
	}
	return hosts, nil
}

// RoutePort returns the port that a route leads to.
func RoutePort(app *berthv1.AppService, route berthv1.Route) (berthv1.Port, error) {
	var all []ports.Port
	for _, port := range app.Spec.Ports {
		exposed := hasService(app) && ptr.Deref(port.Expose, true)
		all = append(all, ports.Port{Name: port.Name, Number: port.Number, Protocol: string(port.Protocol), Exposed: exposed})
	}
	wanted := ptr.Deref(route.Port, intstr.IntOrString{})
	i, err := ports.ForRoute(all, ports.Reference{Name: wanted.StrVal, Number: wanted.IntVal})
	if err != nil {
		return berthv1.Port{}, err
	}
	return app.Spec.Ports[i], nil
}

func renderIngress(app *berthv1.AppService, hosts []*host, class *string) *networkingv1.Ingress {
	ingress := &networkingv1.Ingress{ObjectMeta: objectMeta(app, app.Name), Spec: networkingv1.IngressSpec{IngressClassName: class}}
	for _, host := range hosts {
		http := new(networkingv1.HTTPIngressRuleValue)
		for _, path := range host.paths {
			http.Paths = append(http.Paths, networkingv1.HTTPIngressPath{
				Path: path.prefix, PathType: new(networkingv1.PathTypePrefix),
				Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
					Name: ServiceName(app), Port: networkingv1.ServiceBackendPort{Number: path.port},
				}},
			})
		}
		ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: host.name, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: http}})
		for _, secret := range host.tlsSecret {
			ingress.Spec.TLS = append(ingress.Spec.TLS, networkingv1.IngressTLS{Hosts: []string{host.name}, SecretName: secret})
		}
	}
	return ingress
}

func renderHTTPRoute(app *berthv1.AppService, host *host, gateway berthv1.GatewayReference) *gatewayv1.HTTPRoute {
	parent := gatewayv1.ParentReference{Name: gatewayv1.ObjectName(gateway.Name)}
	if gateway.Namespace != "" {
		parent.Namespace = new(gatewayv1.Namespace(gateway.Namespace))
	}
	if gateway.SectionName != "" {
		parent.SectionName = new(gatewayv1.SectionName(gateway.SectionName))
	}
	route := &gatewayv1.HTTPRoute{ObjectMeta: objectMeta(app, childName(app, berthv1.Hash(host.name)[:8], 63))}
	route.Spec.ParentRefs, route.Spec.Hostnames = []gatewayv1.ParentReference{parent}, []gatewayv1.Hostname{gatewayv1.Hostname(host.name)}
	for _, path := range host.paths {
		var backend gatewayv1.HTTPBackendRef
		backend.Name, backend.Port = gatewayv1.ObjectName(ServiceName(app)), &path.port
		route.Spec.Rules = append(route.Spec.Rules, gatewayv1.HTTPRouteRule{
			Matches:     []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchPathPrefix), Value: &path.prefix}}},
			BackendRefs: []gatewayv1.HTTPBackendRef{backend},
		})
	}
	return route
}

// RouteAddresses returns the URL of each route.
func RouteAddresses(app *berthv1.AppService) (addresses []string) {
	hosts, _ := groupByHost(app)
	for _, host := range hosts {
		scheme := "http://"
		if len(host.tlsSecret) > 0 {
			scheme = "https://"
		}
		for _, path := range host.paths {
			addresses = append(addresses, scheme+host.name+path.prefix)
		}
	}
	return addresses
}
