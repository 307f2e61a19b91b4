package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

const (
	annotationRestart = "berth.dev/restart"
	// AnnotationConfig holds a hash of the Secrets and ConfigMaps that pods use, for restartOnConfigChange.
	AnnotationConfig = "berth.dev/config"
)

// renderPod must hold nothing that changes unless the pods should restart.
func renderPod(app *berthv1.AppService) (pod corev1.PodTemplateSpec, err error) {
	pod = basePod(app)
	maps.Copy(pod.Labels, Selector(app))
	pod.Labels[berthv1.LabelApp] = app.Name
	metadata.Annotate(&pod, annotationRestart, app.Spec.Control.RestartStamp)

	main := &pod.Spec.Containers[0]
	for _, port := range app.Spec.Ports {
		main.Ports = append(main.Ports, renderPort(port.ContainerPort))
	}
	for _, c := range app.Spec.InitContainers {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, renderExtra(c))
	}
	for _, c := range app.Spec.Sidecars {
		pod.Spec.Containers = append(pod.Spec.Containers, renderExtra(c))
	}
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		spreadOver(corev1.LabelHostname, app),
		spreadOver(corev1.LabelTopologyZone, app),
	}
	if app.Spec.PodPatch != nil {
		if pod.Spec, err = patchPod(pod.Spec, app.Spec.PodPatch.Raw); err != nil {
			return pod, fmt.Errorf("podPatch: %w", err)
		}
	}
	return pod, nil
}

// basePod is what the app's pods and its jobs' pods have in common.
func basePod(app *berthv1.AppService) corev1.PodTemplateSpec {
	spec := app.Spec.DeepCopy()
	pod := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: metadata.WithoutBerthKeys(spec.PodLabels), Annotations: metadata.WithoutBerthKeys(spec.PodAnnotations)},
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{renderContainer(MainContainer(app), spec.Container)},
			SecurityContext:               spec.PodSecurityContext,
			ServiceAccountName:            spec.ServiceAccountName,
			ImagePullSecrets:              spec.ImagePullSecrets,
			NodeSelector:                  spec.NodeSelector,
			Tolerations:                   spec.Tolerations,
			TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
		},
	}
	for _, volume := range spec.Volumes {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: corev1.VolumeSource{
			EmptyDir: volume.EmptyDir, Secret: volume.Secret, ConfigMap: volume.ConfigMap, PersistentVolumeClaim: volume.PersistentVolumeClaim,
		}})
	}
	mountStorage(app, &pod)
	mountFiles(app, &pod)
	return pod
}

func renderContainer(name string, c berthv1.Container) corev1.Container {
	return corev1.Container{
		Name:            name,
		Image:           c.Image,
		ImagePullPolicy: c.ImagePullPolicy,
		Command:         c.Command,
		Args:            c.Args,
		WorkingDir:      c.WorkingDir,
		Env:             c.Env,
		EnvFrom:         c.EnvFrom,
		Resources:       c.Resources,
		ReadinessProbe:  c.ReadinessProbe,
		LivenessProbe:   c.LivenessProbe,
		StartupProbe:    c.StartupProbe,
		Lifecycle:       c.Lifecycle,
		SecurityContext: c.SecurityContext,
		VolumeMounts:    c.VolumeMounts,
	}
}

func renderExtra(c berthv1.ExtraContainer) corev1.Container {
	container := renderContainer(c.Name, c.Container)
	container.RestartPolicy = c.RestartPolicy
	for _, port := range c.Ports {
		container.Ports = append(container.Ports, renderPort(port))
	}
	return container
}

func renderPort(port berthv1.ContainerPort) corev1.ContainerPort {
	return corev1.ContainerPort{Name: port.Name, ContainerPort: port.Number, Protocol: port.Protocol}
}

func spreadOver(topology string, app *berthv1.AppService) corev1.TopologySpreadConstraint {
	return corev1.TopologySpreadConstraint{
		TopologyKey:       topology,
		MaxSkew:           1,
		WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector:     &metav1.LabelSelector{MatchLabels: Selector(app)},
		// Counting the pods that a rollout is about to remove would leave the new ones bunched.
		MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
	}
}

func patchPod(pod corev1.PodSpec, patch []byte) (patched corev1.PodSpec, err error) {
	// The library trusts a patch's shape, and this one is the user's.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it does not have the shape of a pod spec: %v", cause)
		}
	}()
	data, err := json.Marshal(pod)
	if err == nil {
		data, err = strategicpatch.StrategicMergePatch(data, patch, pod)
	}
	if err != nil {
		return patched, err
	}
	unknown, err := strictjson.UnmarshalStrict(data, &patched)
	return patched, errors.Join(append(unknown, err)...)
}

// ContainerPath says where a container's fields are in the spec, if they are.
func ContainerPath(app *berthv1.AppService, name string) (prefix string, ok bool) {
	named := func(c berthv1.ExtraContainer) bool { return c.Name == name }
	if i := slices.IndexFunc(app.Spec.Sidecars, named); i >= 0 {
		return fmt.Sprintf("sidecars[%d].", i), true
	}
	if i := slices.IndexFunc(app.Spec.InitContainers, named); i >= 0 {
		return fmt.Sprintf("initContainers[%d].", i), true
	}
	return "", name == MainContainer(app)
}

// MainContainer returns the name of the app's main container.
func MainContainer(app *berthv1.AppService) string { return cmp.Or(app.Spec.ContainerName, app.Name) }

// MainOf returns the main container of a rendered pod, or nil.
func MainOf(app *berthv1.AppService, pod *corev1.PodSpec) *corev1.Container {
	if i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == MainContainer(app) }); i >= 0 {
		return &pod.Containers[i]
	}
	return nil
}

// HashPods digests a pod template. It keeps the stamp of restartOnConfigChange apart, as it is unknown while a Secret is missing.
func HashPods(deployment *appsv1.Deployment) (template, config string) {
	pod := deployment.Spec.Template.DeepCopy()
	config = pod.Annotations[AnnotationConfig]
	delete(pod.Annotations, AnnotationConfig)
	return berthv1.Hash(pod), config
}
