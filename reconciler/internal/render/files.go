package render

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

const (
	filesVolume = "berth-files"
	// LabelFiles names the ConfigMap that a pod, a ReplicaSet or a Job needs.
	LabelFiles = "berth.dev/files"
)

// filesName depends on the content. New content is therefore a new ConfigMap and
// a new pod template, and old pods keep theirs even if a container restarts.
func filesName(app *berthv1.AppService) string {
	return childName(app, "files-"+berthv1.Hash(app.Spec.Files)[:10], 63)
}

func fileKey(i int) string { return fmt.Sprint("file-", i) }

func renderFiles(app *berthv1.AppService) []child.Object {
	if len(app.Spec.Files) == 0 {
		return nil
	}
	files := &corev1.ConfigMap{ObjectMeta: objectMeta(app, filesName(app)), Immutable: new(true), Data: map[string]string{}}
	for i, file := range app.Spec.Files {
		files.Data[fileKey(i)] = file.Content
	}
	return []child.Object{files}
}

func mountFiles(app *berthv1.AppService, pod *corev1.PodTemplateSpec) {
	if len(app.Spec.Files) == 0 {
		return
	}
	name := filesName(app)
	pod.Labels[LabelFiles] = name
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: filesVolume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
	}})
	main := &pod.Spec.Containers[0]
	for i, file := range app.Spec.Files {
		main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: filesVolume, MountPath: file.Path, SubPath: fileKey(i), ReadOnly: true})
	}
}
