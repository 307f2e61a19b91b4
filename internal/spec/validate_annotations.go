package spec

import (
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// Annotations that Kubernetes itself reads, each on one kind of object.
const (
	annotationIngressClass  = "kubernetes.io/ingress.class"
	annotationStorageClass  = "volume.beta.kubernetes.io/storage-class"
	annotationSourceRanges  = "service.beta.kubernetes.io/load-balancer-source-ranges"
	annotationTopologyMode  = "service.kubernetes.io/topology-mode"
	annotationTopologyHints = "service.kubernetes.io/topology-aware-hints"
)

// checkChildAnnotations has the rules that an app's annotations meet on the objects that inherit them.
func (v *Violations) checkChildAnnotations(app *pb.AppService, at Path) {
	if _, set := app.GetAnnotations()[annotationIngressClass]; set && len(app.GetSpec().GetRoutes()) > 0 {
		v.Addf(at.Field("annotations").Key(annotationIngressClass), "is up to the environment's routing.ingressClass; remove it")
	}
	if _, set := app.GetAnnotations()[annotationStorageClass]; set && len(app.GetSpec().GetStorage()) > 0 {
		v.Addf(at.Field("annotations").Key(annotationStorageClass), "would override every disk's storageClass; set that instead")
	}
	if HasService(app.GetSpec()) {
		v.checkServiceAnnotations(app, at)
	}
}

func (v *Violations) checkServiceAnnotations(app *pb.AppService, at Path) {
	service := app.GetSpec().GetService()
	// The Service's own annotations win over the app's.
	find := func(key string) (value string, where Path, set bool) {
		if value, set = service.GetAnnotations()[key]; set {
			return value, at.Field("spec.service.annotations").Key(key), true
		}
		value, set = app.GetAnnotations()[key]
		return value, at.Field("annotations").Key(key), set
	}
	switch ranges, where, set := find(annotationSourceRanges); {
	case set && service.GetType() != "LoadBalancer":
		v.Addf(where, "needs service.type LoadBalancer")
	case strings.TrimSpace(ranges) != "" && !areNetworks(ranges):
		v.Addf(where, `must be networks with commas between them, such as "192.0.2.0/24,2001:db8::/32"`)
	}
	mode, _, hasMode := find(annotationTopologyMode)
	if hints, where, set := find(annotationTopologyHints); set && hasMode && hints != mode {
		v.Addf(where, "differs from its successor, %s; remove it", annotationTopologyMode)
	}
}

func areNetworks(list string) bool {
	for text := range strings.SplitSeq(list, ",") {
		if !isNetwork(strings.TrimSpace(text)) {
			return false
		}
	}
	return true
}
