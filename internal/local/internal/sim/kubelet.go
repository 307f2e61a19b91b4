package sim

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// kubelet reports on the pods of every simulated node.
//
// kwok's pod stages are not used for this. They write without preconditions,
// so a status meant for one pod can land on its successor of the same name.
type kubelet struct {
	client    kubernetes.Interface
	registry  *Registry
	events    *recorder
	addresses podAddresses
}

func (s *Simulator) simulatePods(ctx context.Context, registry *Registry) error {
	pods := s.informers.Core().V1().Pods()
	if err := s.watch(ctx, pods.Informer()); err != nil {
		return err
	}
	existing, err := pods.Lister().List(labels.Everything())
	if err != nil {
		return err
	}
	k := &kubelet{client: s.client, registry: registry, events: newRecorder(s.client)}
	for _, pod := range existing {
		k.addresses.reserve(pod.Status.PodIP)
	}
	return follow(ctx, s, pods.Informer(), k.sync)
}

func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	switch {
	case pod.Spec.NodeName == "":
		return nil
	case pod.DeletionTimestamp != nil:
		return k.remove(ctx, pod)
	case finished(pod.Status.Phase):
		return nil
	}
	inTheWay, err := k.findObstacles(ctx, pod)
	if err != nil {
		return err
	}
	if err := k.expandArguments(ctx, pod); err != nil {
		return err
	}
	v := visit{pod: pod, now: time.Now().Truncate(moment), registry: k.registry, inTheWay: inTheWay}
	before := pod.Status.DeepCopy()
	if pod.Status.StartTime == nil {
		admit(pod, v.now)
	}
	if !hasSandbox(pod) && inTheWay.mountError == "" {
		k.createSandbox(pod)
	}
	v.advance()

	// The events come before the status that they explain.
	if err := k.events.record(ctx, pod, v.occurrences); err != nil {
		return err
	}
	switch {
	case !equality.Semantic.DeepEqual(before, &pod.Status):
		// The change itself brings the next visit.
		_, err = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	case inTheWay.exist():
		return lookAgain{time.Now().Add(obstaclePoll)}
	case !v.next.IsZero():
		return lookAgain{v.next}
	default:
		return nil
	}
}

// admit settles the facts that hold for the pod's whole life.
func admit(pod *corev1.Pod, now time.Time) {
	status := &pod.Status
	status.StartTime = new(metav1.NewTime(now))
	if i := slices.IndexFunc(machines, func(m machine) bool { return m.name == pod.Spec.NodeName }); i >= 0 {
		status.HostIP = machines[i].ip
		status.HostIPs = []corev1.HostIP{{IP: status.HostIP}}
	}
}

// createSandbox gives the pod its address, which a kubelet does only once the volumes are mounted.
func (k *kubelet) createSandbox(pod *corev1.Pod) {
	status := &pod.Status
	status.PodIP = status.HostIP
	if !pod.Spec.HostNetwork || status.HostIP == "" {
		status.PodIP = k.addresses.next()
	}
	status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
}

func hasSandbox(pod *corev1.Pod) bool { return pod.Status.PodIP != "" }

func (k *kubelet) remove(ctx context.Context, pod *corev1.Pod) error {
	if at := stopsAt(pod); time.Now().Before(at) {
		return lookAgain{at}
	}
	pods := k.client.CoreV1().Pods(pod.Namespace)
	// Whoever holds a finalizer, such as the Job controller, may be waiting for the pod to end.
	if len(pod.Finalizers) > 0 && !finished(pod.Status.Phase) {
		pod.Status.Phase = corev1.PodFailed
		reportConditions(pod)
		_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	}
	return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

// stopsAt is when the containers of a deleted pod have slept through their preStop hooks.
func stopsAt(pod *corev1.Pod) time.Time {
	var longest time.Duration
	for i, status := range pod.Status.ContainerStatuses {
		if status.State.Running != nil {
			longest = max(longest, preStopSleep(pod.Spec.Containers[i]))
		}
	}
	// The deletion time is the end of the grace period.
	grace := seconds(ptr.Deref(pod.DeletionGracePeriodSeconds, 0))
	return pod.DeletionTimestamp.Add(min(longest, grace) - grace)
}
