package diagnose

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
)

// gatewayPatience is how long a rollout waits for a Gateway's verdict on a route.
const gatewayPatience = 10 * time.Second

// checkAddresses reports whether nothing is known to keep callers from the app's addresses, and says what is amiss.
func (p Pass) checkAddresses(generationSeen time.Time) (reachable bool, findings []finding.Finding) {
	reachable = true
	for _, c := range p.Plan.Children {
		if !c.Exists() || !c.HasContent() {
			continue
		}
		switch live := c.Live.(type) {
		case *corev1.Service:
			if live.Spec.Type == corev1.ServiceTypeLoadBalancer && len(live.Status.LoadBalancer.Ingress) == 0 {
				reachable, findings = false, append(findings, finding.New(reason.AddressPending, "The load balancer of %s has no address yet.", c.Key))
			}
		case *networkingv1.Ingress:
			findings = append(findings, p.checkIngressClass(live)...)
		case *gatewayv1.HTTPRoute:
			gateway, host := live.Spec.ParentRefs[0].Name, live.Spec.Hostnames[0]
			switch verdict := verdictOn(live); {
			case verdict == nil && p.Seen.Time.Sub(generationSeen) < gatewayPatience && p.App.Status.ReadyGeneration != p.App.AppGeneration():
				reachable = false
				fallthrough
			case verdict == nil:
				// Some Gateways are slow to answer, and one that does not exist never does. Neither stops the pods from being ready.
				findings = append(findings, finding.New(reason.AddressPending, "Gateway %s has not yet taken up the route for %s.", gateway, host).
					WithHint("If this lasts, ask an admin to check that the Gateway in the environment's routing exists."))
			case verdict.Status == metav1.ConditionFalse:
				reachable, findings = false, append(findings, finding.New(reason.RouteRejected,
					"Gateway %s rejects the route for %s: %s. %s", gateway, host, verdict.Reason, verdict.Message))
			}
		}
	}
	return reachable, findings
}

// verdictOn returns what a route's Gateway has decided about its present content, or nil.
func verdictOn(route *gatewayv1.HTTPRoute) (verdict *metav1.Condition) {
	for _, parent := range route.Status.Parents {
		said := meta.FindStatusCondition(parent.Conditions, string(gatewayv1.RouteConditionAccepted))
		if said == nil || parent.ParentRef.Name != route.Spec.ParentRefs[0].Name || said.Reason == string(gatewayv1.RouteReasonPending) ||
			said.ObservedGeneration != 0 && said.ObservedGeneration < route.Generation {
			continue
		}
		// A Gateway may answer for each of its listeners, and one that accepts is enough.
		if verdict == nil || said.Status == metav1.ConditionTrue {
			verdict = said
		}
	}
	return verdict
}

// checkIngressClass finds nothing amiss once the Ingress has an address, as some controller then serves it.
func (p Pass) checkIngressClass(ingress *networkingv1.Ingress) []finding.Finding {
	name := ptr.Deref(ingress.Spec.IngressClassName, ingress.Annotations["kubernetes.io/ingress.class"])
	serves := func(class networkingv1.IngressClass) bool {
		return class.Name == name || name == "" && class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true"
	}
	switch {
	case p.Seen.IngressClasses == nil, len(ingress.Status.LoadBalancer.Ingress) > 0, slices.ContainsFunc(p.Seen.IngressClasses.Items, serves):
		return nil
	case name == "":
		return []finding.Finding{finding.New(reason.MissingIngressClass, "The cluster has no default Ingress class, and the environment's routing names none.")}
	default:
		return []finding.Finding{finding.New(reason.MissingIngressClass, "The cluster has no Ingress class %s.", name)}
	}
}

func (p Pass) addresses() (addresses []string) {
	if plan.ChildOf[*networkingv1.Ingress](p.Plan).Exists() || plan.ChildOf[*gatewayv1.HTTPRoute](p.Plan).Exists() {
		addresses = render.RouteAddresses(p.App)
	}
	if service := plan.ChildOf[*corev1.Service](p.Plan); service.Exists() {
		addresses = append(addresses, serviceAddresses(child.As[*corev1.Service](service.Live))...)
	}
	return addresses
}

func serviceAddresses(service *corev1.Service) (addresses []string) {
	var hosts []string
	for _, balancer := range service.Status.LoadBalancer.Ingress {
		hosts = append(hosts, cmp.Or(balancer.Hostname, balancer.IP))
	}
	for _, host := range append(hosts, service.Name+"."+service.Namespace+".svc") {
		if len(service.Spec.Ports) == 0 {
			addresses = append(addresses, host)
		}
		for _, port := range service.Spec.Ports {
			if address := net.JoinHostPort(host, strconv.Itoa(int(port.Port))); !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
