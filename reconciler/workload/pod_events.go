package workload

import (
	"context"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// podEvents are the Kubernetes Events about one pod.
type podEvents []corev1.Event

// latest returns the last event that matches, or nil.
func (events podEvents) latest(matches func(*corev1.Event) bool) (last *corev1.Event) {
	for i := range events {
		if event := &events[i]; matches(event) && (last == nil || !event.LastTimestamp.Before(&last.LastTimestamp)) {
			last = event
		}
	}
	return last
}

// podEventReader asks for the events of a pod that is in trouble. A cluster has
// far too many to watch them all.
type podEventReader struct {
	live   client.Reader
	log    *slog.Logger
	recent *cache.Expiring
}

func newPodEventReader(live client.Reader, log *slog.Logger) *podEventReader {
	return &podEventReader{live: live, log: log, recent: cache.NewExpiring()}
}

// read returns none if it fails, as events only add detail.
func (r *podEventReader) read(ctx context.Context, pod *corev1.Pod) podEvents {
	key := struct {
		pod      types.UID
		restarts int32
	}{pod: pod.UID}
	for _, status := range containerStatuses(pod) {
		key.restarts += status.RestartCount
	}
	remembered, _ := r.recent.Get(key)
	if events, ok := remembered.(podEvents); ok {
		return events
	}
	var list corev1.EventList
	if err := r.live.List(ctx, &list, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)}); err != nil {
		r.log.WarnContext(ctx, "cannot read a pod's events", "app", pod.Namespace+"/"+pod.Labels[berthv1.LabelApp], "pod", pod.Name, "error", err)
	}
	r.recent.Set(key, podEvents(list.Items), 15*time.Second)
	return list.Items
}
