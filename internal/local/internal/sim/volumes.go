package sim

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	provisioner = "sim.berth.dev"

	// The controller manager marks a claim with the provisioner that it awaits,
	// and leaves a volume so marked for that provisioner to delete.
	awaitedProvisionerAnnotation = "volume.kubernetes.io/storage-provisioner"
	provisionedByAnnotation      = "pv.kubernetes.io/provisioned-by"
)

// simulateVolumes plays an external provisioner. Binding is left to the controller manager.
func (s *Simulator) simulateVolumes(ctx context.Context) error {
	_, err := s.client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "simulated",
			Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner:          provisioner,
		AllowVolumeExpansion: new(true),
	}, metav1.CreateOptions{})
	if ignoreExists(err) != nil {
		return fmt.Errorf("create the storage class: %w", err)
	}
	claims := s.informers.Core().V1().PersistentVolumeClaims().Informer()
	volumes := s.informers.Core().V1().PersistentVolumes().Informer()
	return errors.Join(
		s.watch(ctx, claims), follow(ctx, s, claims, s.serveClaim),
		s.watch(ctx, volumes), follow(ctx, s, volumes, s.reclaim),
	)
}

func (s *Simulator) serveClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	switch {
	case claim.Annotations[awaitedProvisionerAnnotation] != provisioner, claim.DeletionTimestamp != nil:
		return nil
	case claim.Spec.VolumeName == "":
		return s.provision(ctx, claim)
	case claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0:
		return s.expand(ctx, claim)
	default:
		return nil
	}
}

func (s *Simulator) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.StorageClassName == nil {
		return nil
	}
	class, err := s.client.StorageV1().StorageClasses().Get(ctx, *claim.Spec.StorageClassName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	name := "pvc-" + string(claim.UID)
	_, err = s.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedByAnnotation: provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
			},
			Capacity:                      requestedSize(claim),
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name},
			},
		},
	}, metav1.CreateOptions{})
	return ignoreExists(err)
}

func (s *Simulator) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	volumes := s.client.CoreV1().PersistentVolumes()
	volume, err := volumes.Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	volume.Spec.Capacity = requestedSize(claim)
	if _, err := volumes.Update(ctx, volume, metav1.UpdateOptions{}); err != nil {
		return err
	}
	claim.Status.Capacity = requestedSize(claim)
	_, err = s.client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func (s *Simulator) reclaim(ctx context.Context, volume *corev1.PersistentVolume) error {
	if volume.Annotations[provisionedByAnnotation] != provisioner ||
		volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete ||
		volume.DeletionTimestamp != nil {
		return nil
	}
	return s.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
}

func requestedSize(claim *corev1.PersistentVolumeClaim) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()}
}
