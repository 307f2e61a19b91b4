package observe

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Events returns the kubelet's events about pods that are in trouble. A cluster has
// far too many to watch them all. They only add detail, so a failure gives none.
func (o *Observer) Events(ctx context.Context, pods []*corev1.Pod) map[types.UID]snapshot.Events {
	all := map[types.UID]snapshot.Events{}
	for _, pod := range pods {
		// A restart has events of its own, so it calls for a fresh read.
		key := struct {
			pod      types.UID
			restarts int32
		}{pod: pod.UID}
		for _, status := range snapshot.ContainerStatuses(pod) {
			key.restarts += status.RestartCount
		}
		remembered, _ := o.recent.Get(key)
		events, ok := remembered.(snapshot.Events)
		if !ok {
			var list corev1.EventList
			if err := o.Cluster.Live.List(ctx, &list, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)}); err != nil {
				o.Log.WarnContext(ctx, "cannot read a pod's events", "app", pod.Namespace+"/"+pod.Labels[berthv1.LabelApp], "pod", pod.Name, "error", err)
			}
			events = list.Items
			o.recent.Set(key, events, 15*time.Second)
		}
		all[pod.UID] = events
	}
	return all
}
