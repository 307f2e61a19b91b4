package sim

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"
)

// occurrence is something that happened to a pod.
type occurrence struct {
	pod types.UID
	// at is a Unix time that tells a repeat from the same occurrence, seen on another visit.
	at                               int64
	fieldPath, kind, reason, message string
}

func (c container) note(at time.Time, reason, message string) {
	c.happened(at, c.fieldPath(), corev1.EventTypeNormal, reason, message)
}

func (c container) warn(at time.Time, reason, message string) {
	c.happened(at, c.fieldPath(), corev1.EventTypeWarning, reason, message)
}

func (c container) fieldPath() string {
	if c.role == roleMain {
		return "spec.containers{" + c.spec.Name + "}"
	}
	return "spec.initContainers{" + c.spec.Name + "}"
}

func (v *visit) happened(at time.Time, fieldPath, kind, reason, message string) {
	v.occurrences = append(v.occurrences, occurrence{v.pod.UID, at.Unix(), fieldPath, kind, reason, message})
}

// recorder writes Events through a kubelet's own correlator, which counts repeats and drops
// what exceeds a pod's allowance. client-go's recorder would write them later, or not at all.
type recorder struct {
	client     kubernetes.Interface
	correlator *record.EventCorrelator
	recorded   *lru.Cache
}

func newRecorder(client kubernetes.Interface) *recorder {
	const remembered = 1 << 14
	return &recorder{client, record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{}), lru.New(remembered)}
}

// record writes each occurrence once, however often a pod is visited.
func (r *recorder) record(ctx context.Context, pod *corev1.Pod, occurrences []occurrence) error {
	for _, o := range occurrences {
		if _, done := r.recorded.Get(o); done {
			continue
		}
		if err := r.write(ctx, o.event(pod)); err != nil {
			return fmt.Errorf("record that %s: %w", o.message, err)
		}
		r.recorded.Add(o, nil)
	}
	return nil
}

func (r *recorder) write(ctx context.Context, event *corev1.Event) error {
	result, err := r.correlator.EventCorrelate(event)
	if err != nil || result.Skip {
		return err
	}
	events := r.client.CoreV1().Events(event.Namespace)
	if result.Event.Count > 1 {
		if _, err := events.PatchWithEventNamespaceWithContext(ctx, result.Event, result.Patch); !apierrors.IsNotFound(err) {
			return err
		}
	}
	_, err = events.Create(ctx, result.Event, metav1.CreateOptions{})
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func (o occurrence) event(pod *corev1.Pod) *corev1.Event {
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: fmt.Sprintf("%s.%x", pod.Name, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: o.fieldPath,
		},
		Source: corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
		Type:   o.kind, Reason: o.reason, Message: o.message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}
