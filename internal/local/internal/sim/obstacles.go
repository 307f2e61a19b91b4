package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const obstaclePoll = 500 * time.Millisecond

// obstacles is how missing Secrets, ConfigMaps and keys hold a pod back.
type obstacles struct {
	// mountError is a kubelet's message for a volume that holds back the whole pod.
	mountError string
	// configErrors has a kubelet's message for each container whose variables cannot be read.
	configErrors map[string]string
}

func (o obstacles) exist() bool { return o.mountError != "" || len(o.configErrors) > 0 }

// findObstacles looks only at what has yet to start, so a later delete stops nothing.
func (k *kubelet) findObstacles(ctx context.Context, pod *corev1.Pod) (obstacles, error) {
	if !hasSandbox(pod) {
		for _, volume := range pod.Spec.Volumes {
			if missing, err := k.firstMissing(ctx, pod.Namespace, volumeNeeds(pod, volume)); err != nil || missing != "" {
				return obstacles{mountError: fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, missing)}, err
			}
		}
	}
	found := obstacles{configErrors: map[string]string{}}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if hasRun(pod, spec.Name) {
			continue
		}
		missing, err := k.firstMissing(ctx, pod.Namespace, variableNeeds(spec))
		if err != nil {
			return obstacles{}, err
		}
		if missing != "" {
			found.configErrors[spec.Name] = missing
		}
	}
	return found, nil
}

// firstMissing describes, in a kubelet's words, the first need that is required and not met.
func (k *kubelet) firstMissing(ctx context.Context, namespace string, needs []need) (string, error) {
	for _, n := range needs {
		if n.optional != nil && *n.optional {
			continue
		}
		present, err := k.presentKeys(ctx, namespace, n)
		if apierrors.IsNotFound(err) {
			return notFoundMessage(n), nil
		}
		if err != nil {
			return "", err
		}
		for _, key := range n.keys {
			if !slices.Contains(present, key) {
				return fmt.Sprintf("couldn't find key %s in %s %s/%s", key, n.kind, namespace, n.name), nil
			}
		}
	}
	return "", nil
}

// presentKeys asks the API server, since a cache could miss an object made just before the pod.
func (k *kubelet) presentKeys(ctx context.Context, namespace string, n need) ([]string, error) {
	if n.kind == kindSecret {
		secret, err := k.client.CoreV1().Secrets(namespace).Get(ctx, n.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return slices.Collect(maps.Keys(secret.Data)), nil
	}
	configMap, err := k.client.CoreV1().ConfigMaps(namespace).Get(ctx, n.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	keys := slices.Collect(maps.Keys(configMap.Data))
	if n.asFiles {
		keys = slices.AppendSeq(keys, maps.Keys(configMap.BinaryData))
	}
	return keys, nil
}

// notFoundMessage is in the singular, as a kubelet's cache words it and the API server does not.
func notFoundMessage(n need) string {
	return fmt.Sprintf("%s %q not found", strings.ToLower(string(n.kind)), n.name)
}

func hasRun(pod *corev1.Pod, name string) bool {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool { return c.Name == name && !neverRan(c) })
}
