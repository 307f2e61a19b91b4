package child

import (
	"encoding/json"
	"math"

	appsv1 "k8s.io/api/apps/v1"

	"berth.dev/berth/reconciler/internal/metadata"
)

// Berth has two ways to keep a rollout from stopping old pods. Each annotation holds the reason.
const (
	// AnnotationEndlessSoak is set while minReadySeconds, the soak, is so long that Kubernetes counts no new pod as available.
	AnnotationEndlessSoak = "berth.dev/endless-soak"
	// AnnotationHalted is set while the Deployment is paused as well. A pause alone
	// would not do: Kubernetes still stops the old pods once there is a full set of available new ones.
	AnnotationHalted = "berth.dev/halted"
	// annotationTimes holds the [rolloutTimes] that an endless soak has replaced.
	annotationTimes = "berth.dev/rollout-times"
)

// endless is some 68 years. The largest number would turn the deadline off, and with it the condition that tells of a pause.
const endless = math.MaxInt32 - 2

type rolloutTimes struct {
	Soak     int32  `json:"minReadySeconds"`
	Deadline *int32 `json:"progressDeadlineSeconds"`
}

// KeepsOldPods reports whether Berth keeps a Deployment from stopping its old pods, in either way.
func KeepsOldPods(deployment *appsv1.Deployment) bool {
	return deployment.Annotations[AnnotationEndlessSoak] != "" || deployment.Annotations[AnnotationHalted] != ""
}

// SpecWithRealTimes returns a shallow copy of a Deployment's spec, with its real soak and deadline.
func SpecWithRealTimes(deployment *appsv1.Deployment) appsv1.DeploymentSpec {
	spec := deployment.Spec
	var times rolloutTimes
	if saved := deployment.Annotations[annotationTimes]; saved != "" && json.Unmarshal([]byte(saved), &times) == nil {
		spec.MinReadySeconds, spec.ProgressDeadlineSeconds = times.Soak, times.Deadline
	}
	return spec
}

// Release ends an endless soak or a halt, and leaves a pause that is someone else's.
func Release(deployment *appsv1.Deployment) {
	if KeepsOldPods(deployment) {
		haltAs(deployment, new(appsv1.Deployment))
	}
}

func haltAs(next, desired *appsv1.Deployment) {
	next.Spec = SpecWithRealTimes(next)
	soakAs(next, desired)
	metadata.Annotate(next, AnnotationEndlessSoak, desired.Annotations[AnnotationEndlessSoak])
	metadata.Annotate(next, AnnotationHalted, desired.Annotations[AnnotationHalted])
	next.Spec.Paused = desired.Annotations[AnnotationHalted] != "" || next.Spec.Paused && next.Annotations[reloaderPause] != ""
}

// soakAs takes a Deployment whose spec has the real times.
func soakAs(next, desired *appsv1.Deployment) {
	var saved []byte
	if KeepsOldPods(desired) {
		saved, _ = json.Marshal(rolloutTimes{next.Spec.MinReadySeconds, next.Spec.ProgressDeadlineSeconds}) // It has only numbers.
		next.Spec.MinReadySeconds, next.Spec.ProgressDeadlineSeconds = endless, new(int32(endless+1))
	}
	metadata.Annotate(next, annotationTimes, string(saved))
}
