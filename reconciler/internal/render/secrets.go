package render

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"berth.dev/berth/internal/names"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

// LabelSecret holds a secret's id, on each Kubernetes Secret that is a copy of one of its versions.
const LabelSecret = "berth.dev/secret"

// PinSecrets has objects use the versions of Berth's secrets that the app runs with. Each version
// is a Secret of its own, so a new one is a new pod template, and old pods keep theirs.
// It also replaces the name of any other version, so it can bring a live template up to date.
func PinSecrets(app *berthv1.AppService, objects ...child.Object) {
	for _, object := range objects {
		pin(app.Spec.Control.Secrets, SecretNames(object))
	}
}

// PinPod is [PinSecrets] for one pod, with the copies' names by secret.
func PinPod(pins map[string]string, pod *corev1.PodSpec) { pin(pins, secretNamesOf(pod)) }

// UnpinPod has a pod name secrets as the spec does, so that two pods can be compared without their versions.
func UnpinPod(pod *corev1.PodSpec) {
	for _, name := range secretNamesOf(pod) {
		*name = SecretID(*name)
	}
}

// SecretID returns the name by which a spec knows a Secret.
func SecretID(name string) string { return cmp.Or(names.SecretOfCopy(name), name) }

func pin(pins map[string]string, uses []*string) {
	for _, name := range uses {
		*name = cmp.Or(pins[SecretID(*name)], *name)
	}
}

// SecretNames returns every place at which an object names a Secret.
func SecretNames(object child.Object) (uses []*string) {
	switch object := object.(type) {
	case *corev1.Pod:
		return secretNamesOf(&object.Spec)
	case *appsv1.ReplicaSet:
		return secretNamesOf(&object.Spec.Template.Spec)
	case *appsv1.Deployment:
		return secretNamesOf(&object.Spec.Template.Spec)
	case *batchv1.Job:
		return secretNamesOf(&object.Spec.Template.Spec)
	case *batchv1.CronJob:
		return secretNamesOf(&object.Spec.JobTemplate.Spec.Template.Spec)
	case *networkingv1.Ingress:
		for i := range object.Spec.TLS {
			uses = append(uses, &object.Spec.TLS[i].SecretName)
		}
	}
	return uses
}

func secretNamesOf(pod *corev1.PodSpec) (uses []*string) {
	for i := range pod.ImagePullSecrets {
		uses = append(uses, &pod.ImagePullSecrets[i].Name)
	}
	containers := slices.Concat(pod.InitContainers, pod.Containers)
	for _, debugger := range pod.EphemeralContainers {
		containers = append(containers, corev1.Container(debugger.EphemeralContainerCommon))
	}
	for _, c := range containers {
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				uses = append(uses, &from.SecretKeyRef.Name)
			}
		}
		for _, from := range c.EnvFrom {
			if from.SecretRef != nil {
				uses = append(uses, &from.SecretRef.Name)
			}
		}
	}
	for _, volume := range pod.Volumes {
		uses = append(uses, secretNamesOfVolume(volume)...)
	}
	return uses
}

func secretNamesOfVolume(volume corev1.Volume) (uses []*string) {
	switch {
	case volume.Secret != nil:
		uses = append(uses, &volume.Secret.SecretName)
	case volume.CSI != nil && volume.CSI.NodePublishSecretRef != nil:
		uses = append(uses, &volume.CSI.NodePublishSecretRef.Name)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				uses = append(uses, &source.Secret.Name)
			}
		}
	}
	return uses
}

// AppOf returns the name of the app that an object or a pod is labelled with, or "".
func AppOf(object child.Object) string {
	return cmp.Or(object.GetLabels()[berthv1.LabelCanaryOf], object.GetLabels()[berthv1.LabelApp], object.GetLabels()[labelJobOf])
}
