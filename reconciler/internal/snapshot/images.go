package snapshot

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Images returns the images of all pods that have not ended, in order. Those of a
// pod that is stopping count, and so do those of its init containers, which run again if it does.
func (s *Snapshot) Images() (images []string) {
	add := func(pods []corev1.Pod) {
		for i := range pods {
			if pod := &pods[i]; !HasEnded(pod) {
				for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
					images = append(images, c.Image)
				}
			}
		}
	}
	for _, w := range s.Workloads {
		add(w.Pods)
	}
	for _, run := range s.Runs {
		add(run.Pods)
	}
	slices.Sort(images)
	return slices.Compact(images)
}
