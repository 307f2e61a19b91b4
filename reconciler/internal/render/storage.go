package render

import (
	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

// ClaimName returns the name of a disk's claim.
func ClaimName(app *berthv1.AppService, disk berthv1.Storage) string {
	return childName(app, disk.Name, 63)
}

func renderClaims(app *berthv1.AppService) (claims []child.Object) {
	for _, disk := range app.Spec.Storage {
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: objectMeta(app, ClaimName(app, disk)),
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				StorageClassName: disk.StorageClass,
				Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: disk.Size}},
			},
		}
		// With no owner reference, no garbage collection can take the data.
		claim.OwnerReferences, claim.Annotations[berthv1.AnnotationOwner] = nil, child.StorageOwner(app)
		untrack(app, claim)
		claims = append(claims, claim)
	}
	return claims
}

// untrack keeps the tool that deploys an AppService from taking its claim, which
// has no owner, for an object of its own that has left Git, and pruning it.
func untrack(app *berthv1.AppService, claim *corev1.PersistentVolumeClaim) {
	for _, deployer := range child.Deployers {
		delete(claim.Labels, deployer.Key)
		delete(claim.Annotations, deployer.Key)
	}
	if !app.Mirrored() {
		// Argo CD can track by the first, and kubectl apply --prune does by the second.
		delete(claim.Labels, "app.kubernetes.io/instance")
		delete(claim.Labels, "applyset.kubernetes.io/part-of")
	}
}

func mountStorage(app *berthv1.AppService, pod *corev1.PodTemplateSpec) {
	main := &pod.Spec.Containers[0]
	for _, disk := range app.Spec.Storage {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: disk.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: ClaimName(app, disk)},
		}})
		if disk.MountPath != "" {
			main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: disk.Name, MountPath: disk.MountPath})
		}
	}
}
