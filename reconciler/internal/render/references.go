package render

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

// The kinds of object that pods refer to.
const (
	KindSecret    = "Secret"
	KindConfigMap = "ConfigMap"
)

// Reference is one use of a Secret or a ConfigMap.
type Reference struct {
	child.Key
	// Item is the key within the object, or empty if the object is used as a whole.
	Item     string
	Optional bool
	Site
}

// Use is what a Secret or a ConfigMap is needed for.
type Use int

// The uses.
const (
	// ByPods means that the app's containers read it.
	ByPods Use = iota
	ByJob
	ByPreDeploy
	// ToPull means that nodes pull the app's images with it.
	ToPull
	// ForTLS means that it holds a route's certificate.
	ForTLS
)

// Site is where in the spec a reference is.
type Site struct {
	Use Use
	// Container is empty unless the reference is in one.
	Container string
	// field is the place within the container, or the volume's name.
	field string
}

// Path names a site in the spec's terms.
func (s Site) Path(app *berthv1.AppService) string {
	switch s.Use {
	case ByJob:
		return "the env of jobs" // All else that a job uses, the app's pods have used before it.
	case ByPreDeploy:
		return "preDeploy.env"
	case ToPull:
		return "imagePullSecrets"
	case ForTLS:
		return "the tlsSecret of routes"
	}
	if prefix, ok := ContainerPath(app, s.Container); ok {
		return prefix + s.field
	}
	if i := slices.IndexFunc(app.Spec.Volumes, func(v berthv1.Volume) bool { return v.Name == s.field }); i >= 0 {
		return fmt.Sprintf("volumes[%d]", i)
	}
	return "podPatch"
}

// References returns the uses that Berth must follow. It reads the rendered pods, so that it sees what a podPatch adds.
func References(app *berthv1.AppService, objects []child.Object) []Reference {
	var r references
	for _, object := range objects {
		switch object := object.(type) {
		case *appsv1.Deployment:
			r.Use = ByPods
			r.addPod(&object.Spec.Template.Spec)
			r.Site = Site{Use: ToPull}
			for _, secret := range object.Spec.Template.Spec.ImagePullSecrets {
				r.add(KindSecret, secret.Name, nil)
			}
		case *networkingv1.Ingress:
			r.Site = Site{Use: ForTLS}
			for _, tls := range object.Spec.TLS {
				r.add(KindSecret, tls.SecretName, nil)
			}
		case *batchv1.CronJob:
			r.Use = ByJob
			r.addPod(&object.Spec.JobTemplate.Spec.Template.Spec)
		}
	}
	if app.Spec.PreDeploy != nil {
		r.Use = ByPreDeploy
		r.addPod(&PreDeploy(app, 0, time.Time{}).Spec.Template.Spec)
	}
	return slices.DeleteFunc(r.found, func(use Reference) bool { return use.Optional && !app.Spec.RestartOnConfigChange })
}

type references struct {
	found []Reference
	Site
}

func (r *references) add(kind, name string, optional *bool, items ...corev1.KeyToPath) {
	if len(items) == 0 {
		items = []corev1.KeyToPath{{}}
	}
	for _, item := range items {
		r.found = append(r.found, Reference{child.Key{Kind: kind, Name: name}, item.Key, ptr.Deref(optional, false), r.Site})
	}
}

func (r *references) addPod(pod *corev1.PodSpec) {
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for i, variable := range c.Env {
			r.Container, r.field = c.Name, fmt.Sprintf("env[%d]", i)
			from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
			if ref := from.SecretKeyRef; ref != nil {
				r.add(KindSecret, ref.Name, ref.Optional, corev1.KeyToPath{Key: ref.Key})
			}
			if ref := from.ConfigMapKeyRef; ref != nil {
				r.add(KindConfigMap, ref.Name, ref.Optional, corev1.KeyToPath{Key: ref.Key})
			}
		}
		for i, from := range c.EnvFrom {
			r.Container, r.field = c.Name, fmt.Sprintf("envFrom[%d]", i)
			if ref := from.SecretRef; ref != nil {
				r.add(KindSecret, ref.Name, ref.Optional)
			}
			if ref := from.ConfigMapRef; ref != nil {
				r.add(KindConfigMap, ref.Name, ref.Optional)
			}
		}
	}
	for _, volume := range pod.Volumes {
		r.Container, r.field = "", volume.Name
		r.addVolume(volume)
	}
}

func (r *references) addVolume(volume corev1.Volume) {
	if ref := volume.Secret; ref != nil {
		r.add(KindSecret, ref.SecretName, ref.Optional, ref.Items...)
	}
	if ref := volume.ConfigMap; ref != nil && volume.Name != filesVolume {
		r.add(KindConfigMap, ref.Name, ref.Optional, ref.Items...)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if ref := source.Secret; ref != nil {
			r.add(KindSecret, ref.Name, ref.Optional, ref.Items...)
		}
		if ref := source.ConfigMap; ref != nil {
			r.add(KindConfigMap, ref.Name, ref.Optional, ref.Items...)
		}
	}
}
