package workload

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

const (
	filesVolume = "berth-files"
	// labelFiles names the ConfigMap that a pod, a ReplicaSet or a Job needs.
	labelFiles = "berth.dev/files"
)

// filesName depends on the content. New content is therefore a new ConfigMap and
// a new pod template, and old pods keep theirs even if a container restarts.
func filesName(app *berthv1.AppService) string {
	return childName(app, "files-"+berthv1.Hash(app.Spec.Files)[:10], 63)
}

func fileKey(i int) string { return fmt.Sprint("file-", i) }

func renderFiles(app *berthv1.AppService) []client.Object {
	if len(app.Spec.Files) == 0 {
		return nil
	}
	files := &corev1.ConfigMap{ObjectMeta: objectMeta(app, filesName(app)), Immutable: new(true), Data: map[string]string{}}
	for i, file := range app.Spec.Files {
		files.Data[fileKey(i)] = file.Content
	}
	return []client.Object{files}
}

func mountFiles(app *berthv1.AppService, pod *corev1.PodTemplateSpec) {
	if len(app.Spec.Files) == 0 {
		return
	}
	name := filesName(app)
	pod.Labels[labelFiles] = name
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: filesVolume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
	}})
	main := &pod.Spec.Containers[0]
	for i, file := range app.Spec.Files {
		main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: filesVolume, MountPath: file.Path, SubPath: fileKey(i), ReadOnly: true})
	}
}

var configMaps = kindFor[*corev1.ConfigMap, *corev1.ConfigMapList]{
	hashOf:    func(files *corev1.ConfigMap) string { return berthv1.Hash(files.Data) },
	replaceIn: func(next, desired *corev1.ConfigMap) { next.Data = desired.Data },
}

// usesFiles reports whether a pod that exists, or may yet be made, mounts a ConfigMap of files.
func (r running) usesFiles(name string) bool {
	return slices.ContainsFunc(r.pods, func(pod corev1.Pod) bool {
		return pod.Labels[labelFiles] == name && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded
	}) || slices.ContainsFunc(r.replicaSets, func(set appsv1.ReplicaSet) bool {
		return set.Labels[labelFiles] == name && ptr.Deref(set.Spec.Replicas, 0) > 0
	}) || slices.ContainsFunc(r.jobs, func(job batchv1.Job) bool {
		return job.Labels[labelFiles] == name && jobEnd(&job) == nil
	})
}
