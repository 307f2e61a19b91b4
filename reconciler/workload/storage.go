package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// storageOwner marks a claim as belonging to a name and not to one app, so that
// it returns to the next app of that name.
func storageOwner(app *berthv1.AppService) string { return "appservices/" + app.Name }

func claimName(app *berthv1.AppService, disk berthv1.Storage) string {
	return childName(app, disk.Name, 63)
}

func isClaim(object client.Object) bool { return as[*corev1.PersistentVolumeClaim](object) != nil }

func renderClaims(app *berthv1.AppService) (claims []client.Object) {
	for _, disk := range app.Spec.Storage {
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: objectMeta(app, claimName(app, disk)),
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				StorageClassName: disk.StorageClass,
				Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: disk.Size}},
			},
		}
		// With no owner reference, no garbage collection can take the data.
		claim.OwnerReferences, claim.Annotations[berthv1.AnnotationOwner] = nil, storageOwner(app)
		untrack(app, claim)
		claims = append(claims, claim)
	}
	return claims
}

// untrack keeps the tool that deploys an AppService from taking its claim, which
// has no owner, for an object of its own that has left Git, and pruning it.
func untrack(app *berthv1.AppService, claim *corev1.PersistentVolumeClaim) {
	for _, deployer := range deployers {
		delete(claim.Labels, deployer.key)
		delete(claim.Annotations, deployer.key)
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
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName(app, disk)},
		}})
		if disk.MountPath != "" {
			main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: disk.Name, MountPath: disk.MountPath})
		}
	}
}

// A claim has no content to replace: all that can change is its size, upwards,
// once it is bound.
var claims = kindFor[*corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaimList]{
	hashOf:    func(*corev1.PersistentVolumeClaim) string { return "-" },
	replaceIn: func(_, _ *corev1.PersistentVolumeClaim) {},
	adjustIn: func(next, desired *corev1.PersistentVolumeClaim) {
		size := desired.Spec.Resources.Requests.Storage()
		if next.Status.Phase == corev1.ClaimBound && size.Cmp(*next.Spec.Resources.Requests.Storage()) > 0 {
			next.Spec.Resources.Requests[corev1.ResourceStorage] = *size
		}
	},
}

// blameUnboundClaims names the disks behind the scheduler's vague complaint about
// them, and those that it silently waits for a provisioner to make.
func (p *pass) blameUnboundClaims(findings []finding) []finding {
	const selectedNode, provisioning = "volume.kubernetes.io/selected-node", 30 * time.Second
	isVague := func(f finding) bool {
		return f.Reason == berthv1.ReasonVolumePending && strings.Contains(f.Message, unboundClaims)
	}
	var unbound []finding
	for _, c := range p.children {
		claim := as[*corev1.PersistentVolumeClaim](c.live)
		if claim == nil || claim.Status.Phase != corev1.ClaimPending {
			continue
		}
		if slices.ContainsFunc(findings, isVague) || claim.Annotations[selectedNode] != "" && time.Since(claim.CreationTimestamp.Time) > provisioning {
			disk := slices.IndexFunc(p.app.Spec.Storage, func(disk berthv1.Storage) bool { return claimName(p.app, disk) == claim.Name })
			unbound = append(unbound, finding{Problem: berthv1.Problem{
				Reason:  berthv1.ReasonVolumePending,
				Message: fmt.Sprintf("%s, of storage class %q, has no volume yet.", c, ptr.Deref(claim.Spec.StorageClassName, "")),
				Hint:    fmt.Sprintf("If the cluster has no such class, give storage[%d] another name and another storageClass.", disk),
			}})
		}
	}
	if len(unbound) == 0 {
		return findings
	}
	return append(slices.DeleteFunc(findings, isVague), unbound...)
}
