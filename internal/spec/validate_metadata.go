package spec

import (
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// Kubernetes allows 256 KiB of annotations on an object. The rest is left for
// Berth and the cluster's other tenants.
const maxAnnotationBytes = 64 << 10

const managedBy = "app.kubernetes.io/managed-by"

func (v *Violations) checkMetadata(app *pb.AppService, at Path) {
	v.checkKeys(app.GetLabels(), at.Field("labels"))
	v.checkAnnotations(app.GetAnnotations(), at.Field("annotations"))
}

func (v *Violations) checkAnnotations(annotations map[string]string, at Path) {
	v.checkKeys(annotations, at)
	size := 0
	for key, value := range annotations {
		// Each key is stored twice, as Berth records which ones it has set.
		size += 2*len(key) + len(value)
	}
	if size > maxAnnotationBytes {
		v.Addf(at, "must hold at most 64 KiB in all")
	}
}

func (v *Violations) checkKeys(entries map[string]string, at Path) {
	for key := range entries {
		if IsReservedKey(key) {
			v.Addf(at.Key(key), "is set by Berth or Kubernetes; remove it or use another key")
		}
	}
}

// IsReservedKey reports whether a label or annotation is Berth's or
// Kubernetes' own to set on the objects of an app.
func IsReservedKey(key string) bool {
	prefix, _, qualified := strings.Cut(key, "/")
	if !qualified {
		return key == "pod-template-hash"
	}
	return prefix == "berth.dev" || prefix == "deployment.kubernetes.io" || prefix == "autoscaling.alpha.kubernetes.io" ||
		key == managedBy ||
		key == "kubectl.kubernetes.io/last-applied-configuration"
}
