package workload

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
)

// reference is one use of a Secret or a ConfigMap.
type reference struct {
	kind, name string
	// key is empty if the object is used as a whole.
	key      string
	optional bool
	site
}

// site is where in a pod a reference is.
type site struct {
	// container is empty for a volume.
	container string
	// field is the place within the container, or the volume's name.
	field string
	// byJob says that the pod is a job's.
	byJob bool
}

// configReferences reads the rendered pods, so that it sees what a podPatch adds.
func configReferences(objects []client.Object) []reference {
	var r references
	for _, object := range objects {
		switch object := object.(type) {
		case *appsv1.Deployment:
			r.byJob = false
			r.addPod(&object.Spec.Template.Spec)
		case *batchv1.CronJob:
			r.byJob = true
			r.addPod(&object.Spec.JobTemplate.Spec.Template.Spec)
		}
	}
	return r.found
}

type references struct {
	found []reference
	site
}

func (r *references) add(kind, name string, optional *bool, items ...corev1.KeyToPath) {
	if len(items) == 0 {
		items = []corev1.KeyToPath{{}}
	}
	for _, item := range items {
		r.found = append(r.found, reference{kind, name, item.Key, ptr.Deref(optional, false), r.site})
	}
}

func (r *references) addPod(pod *corev1.PodSpec) {
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for i, variable := range c.Env {
			r.container, r.field = c.Name, fmt.Sprintf("env[%d]", i)
			from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
			if ref := from.SecretKeyRef; ref != nil {
				r.add(kindSecret, ref.Name, ref.Optional, corev1.KeyToPath{Key: ref.Key})
			}
			if ref := from.ConfigMapKeyRef; ref != nil {
				r.add(kindConfigMap, ref.Name, ref.Optional, corev1.KeyToPath{Key: ref.Key})
			}
		}
		for i, from := range c.EnvFrom {
			r.container, r.field = c.Name, fmt.Sprintf("envFrom[%d]", i)
			if ref := from.SecretRef; ref != nil {
				r.add(kindSecret, ref.Name, ref.Optional)
			}
			if ref := from.ConfigMapRef; ref != nil {
				r.add(kindConfigMap, ref.Name, ref.Optional)
			}
		}
	}
	for _, volume := range pod.Volumes {
		r.container, r.field = "", volume.Name
		r.addVolume(volume)
	}
}

func (r *references) addVolume(volume corev1.Volume) {
	if ref := volume.Secret; ref != nil {
		r.add(kindSecret, ref.SecretName, ref.Optional, ref.Items...)
	}
	if ref := volume.ConfigMap; ref != nil && volume.Name != filesVolume {
		r.add(kindConfigMap, ref.Name, ref.Optional, ref.Items...)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if ref := source.Secret; ref != nil {
			r.add(kindSecret, ref.Name, ref.Optional, ref.Items...)
		}
		if ref := source.ConfigMap; ref != nil {
			r.add(kindConfigMap, ref.Name, ref.Optional, ref.Items...)
		}
	}
}
