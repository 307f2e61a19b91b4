package importer

import (
	"cmp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
)

// hiddenSettings are where autoscaling/v1 shows what only v2 has fields for.
var hiddenSettings = []string{"autoscaling.alpha.kubernetes.io/metrics", "autoscaling.alpha.kubernetes.io/behavior"}

var utilizationFields = map[corev1.ResourceName]string{corev1.ResourceCPU: "cpuUtilization", corev1.ResourceMemory: "memoryUtilization"}

// joinAutoscaler reports whether the app has autoscaling. An autoscaler that
// stays goes on working, as Berth yields to it.
func (d *draft) joinAutoscaler() bool {
	candidates := slices.DeleteFunc(d.in.all("HorizontalPodAutoscaler", d.deployment), func(o *object) bool {
		target := o.fields.child("spec.scaleTargetRef")
		return target["kind"] != "Deployment" || target["name"] != d.deployment.name
	})
	for _, o := range candidates {
		autoscaling, why := autoscalingOf(o)
		why = cmp.Or(why, d.objectToAutoscaler(o))
		if d.isScaledByKEDA() {
			why = o.at("").objectf("KEDA scales this Deployment")
		}
		if len(candidates) > 1 {
			why = o.at("spec.scaleTargetRef").objectf("has more than one autoscaler")
		}
		if !d.join(o, why) {
			continue
		}
		d.app.set("spec.autoscaling", autoscaling)
		d.trace("spec.autoscaling", o.at(""))
		if o.fields.get("spec.behavior") != nil {
			d.noteInherited(o.at("spec.behavior"))
		}
		if o.name != d.id {
			d.notes.add(Changed, o.at("metadata.name"), "becomes %s; Berth yields to this one while it exists, so delete it once the app is ready", d.id)
		}
		return true
	}
	return false
}

// isScaledByKEDA goes by a ScaledObject, or by the autoscaler that KEDA makes for one.
func (d *draft) isScaledByKEDA() bool {
	return slices.ContainsFunc(d.in.objects, func(o *object) bool {
		if !belongsToKEDA(o) {
			return false
		}
		target := o.node.Get("spec.scaleTargetRef")
		return o.isNear(d.deployment) && target.Field("name").Text() == d.deployment.name &&
			cmp.Or(target.Field("kind").Text(), "Deployment") == "Deployment"
	})
}

func belongsToKEDA(o *object) bool {
	if o.kind == "HorizontalPodAutoscaler" {
		return strings.HasPrefix(o.name, "keda-hpa-") || o.node.Get("metadata.labels").Field("scaledobject.keda.sh/name") != nil
	}
	return o.kind == "ScaledObject"
}

func (d *draft) objectToAutoscaler(o *object) *objection {
	for _, key := range hiddenSettings {
		if o.fields.child("metadata.annotations")[key] != nil {
			return o.at("metadata.annotations").key(key).objectf("holds settings of autoscaling/v2, so import it in that version")
		}
	}
	carried := []string{"scaleTargetRef", "minReplicas", "maxReplicas", "metrics", "targetCPUUtilizationPercentage"}
	if d.takesOver(o) {
		carried = append(carried, "behavior")
	}
	if extra := o.fields.child("spec").keys(carried...); len(extra) > 0 {
		return o.at("spec").field(extra[0]).objectf("has no field in a spec")
	}
	if d.deployment.fields.get("spec.replicas") == 0 {
		return o.at("").objectf("its Deployment is scaled to 0, and autoscaling would start it")
	}
	return nil
}

func autoscalingOf(o *object) (tree, *objection) {
	settings := o.fields.child("spec")
	autoscaling := tree{"minReplicas": cmp.Or(settings["minReplicas"], 1), "maxReplicas": settings["maxReplicas"]}
	autoscaling.set("cpuUtilization", settings["targetCPUUtilizationPercentage"])
	for i, fields := range settings.list("metrics") {
		metric := as[autoscalingv2.MetricSpec](fields)
		var field string
		if metric.Type == autoscalingv2.ResourceMetricSourceType && len(fields.keys("type", "resource")) == 0 && metric.Resource != nil {
			field = utilizationFields[metric.Resource.Name]
		}
		target := fields.child("resource.target")
		if field == "" || autoscaling[field] != nil || target["type"] != "Utilization" || !slices.Equal(target.keys("type"), []string{"averageUtilization"}) {
			return nil, o.at("spec.metrics").index(i).objectf("an app scales only on the utilization of CPU and memory")
		}
		autoscaling[field] = target["averageUtilization"]
	}
	return autoscaling, nil
}
