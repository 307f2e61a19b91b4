package sim

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
)

// kubelet reports on the pods of every simulated node.
//
// kwok's pod stages are not used for this. They write without preconditions,
// so a status meant for one pod can land on its successor of the same name.
type kubelet struct {
	client    kubernetes.Interface
	addresses podAddresses
}

func (s *Simulator) simulatePods(ctx context.Context) error {
	pods := s.informers.Core().V1().Pods()
	if err := s.watch(ctx, pods.Informer()); err != nil {
		return err
	}
	existing, err := pods.Lister().List(labels.Everything())
	if err != nil {
		return err
	}
	k := &kubelet{client: s.client}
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
	before := pod.Status.DeepCopy()
	if pod.Status.StartTime == nil {
		admit(pod)
	}
	if !hasSandbox(pod) && !inTheWay.unmounted {
		k.createSandbox(pod)
	}
	reportStatus(pod, inTheWay)
	if !equality.Semantic.DeepEqual(before, &pod.Status) {
		// As under a kubelet, the events come before the status that they explain.
		if err := k.reportProbes(ctx, pod); err != nil {
			return err
		}
		_, err = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
	if err == nil && inTheWay.exist() {
		return errLookAgain
	}
	return err
}

// admit settles the facts that hold for the pod's whole life.
func admit(pod *corev1.Pod) {
	status := &pod.Status
	status.StartTime = new(metav1.Now())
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
