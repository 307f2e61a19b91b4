package sim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

type configKind string

const (
	kindSecret    configKind = "Secret"
	kindConfigMap configKind = "ConfigMap"
)

// rootCA is projected into nearly every pod. The controller manager gives every
// namespace one, so looking for it would only cost each pod a request.
const rootCA = "kube-root-ca.crt"

// need is a pod's use of a Secret or a ConfigMap.
type need struct {
	kind     configKind
	name     string
	optional *bool
	keys     []string
	// asFiles lets a ConfigMap's binary data count, which no variable can hold.
	asFiles bool
}

// variableNeeds lists what a container's variables come from, in the order that a kubelet reads them.
func variableNeeds(spec corev1.Container) (needs []need) {
	for _, source := range spec.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil {
			needs = append(needs, need{kind: kindConfigMap, name: ref.Name, optional: ref.Optional})
		}
		if ref := source.SecretRef; ref != nil {
			needs = append(needs, need{kind: kindSecret, name: ref.Name, optional: ref.Optional})
		}
	}
	for _, variable := range spec.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if ref := variable.ValueFrom.ConfigMapKeyRef; ref != nil {
			needs = append(needs, need{kind: kindConfigMap, name: ref.Name, optional: ref.Optional, keys: []string{ref.Key}})
		}
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			needs = append(needs, need{kind: kindSecret, name: ref.Name, optional: ref.Optional, keys: []string{ref.Key}})
		}
	}
	return needs
}

// volumeNeeds lists what a volume is filled from. A kubelet skips a volume that nothing mounts.
func volumeNeeds(pod *corev1.Pod, volume corev1.Volume) []need {
	switch {
	case !isMounted(pod, volume.Name):
		return nil
	case volume.Secret != nil:
		return []need{fileNeed(kindSecret, volume.Secret.SecretName, volume.Secret.Optional, volume.Secret.Items)}
	case volume.ConfigMap != nil:
		return []need{fileNeed(kindConfigMap, volume.ConfigMap.Name, volume.ConfigMap.Optional, volume.ConfigMap.Items)}
	case volume.Projected != nil:
		return projectedNeeds(volume.Projected)
	default:
		return nil
	}
}

func projectedNeeds(volume *corev1.ProjectedVolumeSource) (needs []need) {
	for _, source := range volume.Sources {
		if ref := source.Secret; ref != nil {
			needs = append(needs, fileNeed(kindSecret, ref.Name, ref.Optional, ref.Items))
		}
		if ref := source.ConfigMap; ref != nil && ref.Name != rootCA {
			needs = append(needs, fileNeed(kindConfigMap, ref.Name, ref.Optional, ref.Items))
		}
	}
	return needs
}

func fileNeed(kind configKind, name string, optional *bool, items []corev1.KeyToPath) need {
	n := need{kind: kind, name: name, optional: optional, asFiles: true}
	for _, item := range items {
		n.keys = append(n.keys, item.Key)
	}
	return n
}

func isMounted(pod *corev1.Pod, volume string) bool {
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(spec corev1.Container) bool {
		return slices.ContainsFunc(spec.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume })
	})
}
