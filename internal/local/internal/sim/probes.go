package sim

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// failingProbe names the probe that a container's image tag has it fail, if any.
func (c container) failingProbe() string {
	switch tag := c.image.tag; {
	case tag == tagNeverReady && c.spec.ReadinessProbe != nil:
		return "Readiness"
	case tag == tagUnhealthy && c.spec.StartupProbe != nil:
		return "Startup"
	case tag == tagUnhealthy && c.spec.LivenessProbe != nil:
		return "Liveness"
	default:
		return ""
	}
}

// reportProbes records the Events of failing probes, of which a pod's status says nothing.
func (k *kubelet) reportProbes(ctx context.Context, pod *corev1.Pod) error {
	for list, specs := range map[string][]corev1.Container{"initContainers": pod.Spec.InitContainers, "containers": pod.Spec.Containers} {
		for _, spec := range specs {
			probe := newContainer(pod, spec, roleMain).failingProbe()
			if probe == "" || !hasRun(pod, spec.Name) {
				continue
			}
			events := []corev1.Event{{
				Type: corev1.EventTypeWarning, Reason: "Unhealthy", Message: probe + " probe failed: simulated failure of image " + spec.Image,
			}}
			if probe != "Readiness" {
				events = append(events, corev1.Event{
					Type: corev1.EventTypeNormal, Reason: "Killing",
					Message: fmt.Sprintf("Container %s failed %s probe, will be restarted", spec.Name, strings.ToLower(probe)),
				})
			}
			if err := k.record(ctx, pod, fmt.Sprintf("spec.%s{%s}", list, spec.Name), events); err != nil {
				return err
			}
		}
	}
	return nil
}

// record creates each event once, however often a pod is looked at.
func (k *kubelet) record(ctx context.Context, pod *corev1.Pod, fieldPath string, events []corev1.Event) error {
	for _, event := range events {
		event.Name = fmt.Sprintf("%s.%.8x", pod.Name, sha256.Sum256([]byte(string(pod.UID)+fieldPath+event.Reason)))
		event.InvolvedObject = corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: fieldPath,
		}
		event.Source = corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName}
		event.FirstTimestamp, event.LastTimestamp, event.Count = metav1.Now(), metav1.Now(), 1
		if _, err := k.client.CoreV1().Events(pod.Namespace).Create(ctx, &event, metav1.CreateOptions{}); ignoreExists(err) != nil {
			return err
		}
	}
	return nil
}
