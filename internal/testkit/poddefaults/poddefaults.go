// Package poddefaults lets a test compare a manifest's pods with those that Berth makes of it.
package poddefaults

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const drainSeconds = 5

// Remove returns Berth's pod without the defaults that it added where the
// manifest was silent. Anything that the manifest set is left, to be compared.
func Remove(berths, manifest corev1.PodSpec) corev1.PodSpec {
	pod := berths.DeepCopy()
	if len(manifest.TopologySpreadConstraints) == 0 {
		pod.TopologySpreadConstraints = nil
	}
	if manifest.Affinity == nil {
		pod.Affinity = nil
	} else if pod.Affinity != nil && manifest.Affinity.PodAntiAffinity == nil {
		pod.Affinity.PodAntiAffinity = nil
	}
	drains := removeFrom(pod.Containers, manifest.Containers)
	removeFrom(pod.InitContainers, manifest.InitContainers)
	grace := ptr.Deref(manifest.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	if drains && ptr.Deref(pod.TerminationGracePeriodSeconds, 0) == grace+drainSeconds {
		pod.TerminationGracePeriodSeconds = manifest.TerminationGracePeriodSeconds
	}
	return *pod
}

// removeFrom reports whether any of the containers had the hook that drains.
func removeFrom(containers, manifest []corev1.Container) (drains bool) {
	for _, source := range manifest {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == source.Name })
		if i < 0 {
			continue
		}
		c := &containers[i]
		if cmp.Or(source.TerminationMessagePolicy, corev1.TerminationMessageReadFile) == corev1.TerminationMessageReadFile {
			c.TerminationMessagePolicy = source.TerminationMessagePolicy
		}
		if source.StartupProbe == nil && source.ReadinessProbe == nil && c.StartupProbe != nil && c.StartupProbe.TCPSocket != nil {
			c.StartupProbe = nil
		}
		hook := ptr.Deref(c.Lifecycle, corev1.Lifecycle{}).PreStop
		if hook != nil && hook.Sleep != nil && ptr.Deref(source.Lifecycle, corev1.Lifecycle{}).PreStop == nil {
			drains, c.Lifecycle.PreStop = true, nil
			if source.Lifecycle == nil && c.Lifecycle.PostStart == nil {
				c.Lifecycle = nil
			}
		}
	}
	return drains
}
