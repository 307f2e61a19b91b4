package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// State is how an app is doing, as far as a cluster can tell. The API adds
// PENDING, UNKNOWN and DELETING.
type State string

// The states. Each describes status.observedGeneration.
const (
	Progressing State = "PROGRESSING"
	Ready       State = "READY"
	Degraded    State = "DEGRADED"
	Failed      State = "FAILED"
)

// The types of conditions. The last two appear only while they are true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// AppServiceStatus says how an app is doing.
type AppServiceStatus struct {
	// PROGRESSING, READY, DEGRADED or FAILED.
	State State `json:"state,omitempty"`

	// The metadata.generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// When that generation was first seen.
	ObservedTime *metav1.Time `json:"observedTime,omitempty"`

	// The last generation that was ready. For a mirrored app it is the intent's.
	ReadyGeneration int64 `json:"readyGeneration,omitempty"`

	// A hash of that generation's spec, since a restored database reuses numbers.
	ReadyHash string `json:"readyHash,omitempty"`

	// The most pods of that generation that were available at once, within the
	// number desired. With fewer, the app has lost some.
	FullStrength int32 `json:"fullStrength,omitempty"`

	// The digest of the image that the pods run, if their nodes report one.
	ImageDigest string `json:"imageDigest,omitempty"`

	// Every image that the app's pods run now.
	Images []string `json:"images,omitempty"`

	// The last pods that were ready, and how long they are on probation.
	Probation *Probation `json:"probation,omitempty"`

	// Whether they are FAILED because their containers began to restart in that time.
	FailedProbation bool `json:"failedProbation,omitempty"`

	// The uid of the intent that this object mirrors.
	IntentUID string `json:"intentUID,omitempty"`

	// Pod counts.
	// +optional
	Replicas ReplicaCounts `json:"replicas"`

	// The label selector of the app's pods, for the scale subresource.
	Selector string `json:"selector,omitempty"`

	// Ready, and Reconciling or Stalled while they are true.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Where the app answers.
	Addresses []string `json:"addresses,omitempty"`

	// What keeps the app from being ready.
	Problems []Problem `json:"problems,omitempty"`

	// How each job last ran.
	Jobs []JobStatus `json:"jobs,omitempty"`

	// How spec.preDeploy has run.
	PreDeploy PreDeployStatus `json:"preDeploy,omitzero"`

	// The canary of the present rollout, while it is under way and after it has failed.
	Canary *CanaryStatus `json:"canary,omitempty"`

	// When the pods of a canary that has lost its routes may stop.
	CanaryStopTime *metav1.Time `json:"canaryStopTime,omitempty"`

	// What is remembered of a rollout until it is done.
	Rollout *RolloutProgress `json:"rollout,omitempty"`

	// The last ten changes made outside Berth that were put back, oldest first.
	Repairs []Repair `json:"repairs,omitempty"`

	// The objects that were written for the app.
	Children []Child `json:"children,omitempty"`
}

// ReplicaCounts says how many pods an app has.
type ReplicaCounts struct {
	// Pods that should run.
	Desired int32 `json:"desired"`
	// Pods of the latest spec.
	Updated int32 `json:"updated"`
	// Pods that are ready, of any spec.
	Ready int32 `json:"ready"`
	// Pods that have been ready for rollout.minReadySeconds, of any spec.
	Available int32 `json:"available"`
	// All pods that are not stopping, of any spec.
	Current int32 `json:"current"`
}

// Problem is something that keeps an app from being ready.
type Problem struct {
	// A stable name for the cause, such as IMAGE_PULL_FAILED.
	Reason string `json:"reason"`
	// What happened. Only this field may quote the kubelet, a probe or a variable.
	Message string `json:"message"`
	// What to do about it.
	Hint string `json:"hint,omitempty"`
	// The container at fault, if it is one.
	Container string `json:"container,omitempty"`
	// A pod in which that container has ended. Its output says more.
	Pod string `json:"pod,omitempty"`
}

// Summary describes a problem without its message, and so may be shown anywhere.
func (p Problem) Summary() string {
	if p.Container == "" {
		return p.Reason + ". " + p.Hint
	}
	return p.Reason + " in container " + p.Container + ". " + p.Hint
}

// JobStatus says how a job last ran.
type JobStatus struct {
	// The job's name.
	Name string `json:"name"`

	// Whether a run is going on.
	Running bool `json:"running,omitempty"`

	// Whether that run cannot start or does not end.
	Stuck bool `json:"stuck,omitempty"`

	// SUCCEEDED or FAILED, for the last run that ended.
	LastResult string `json:"lastResult,omitempty"`

	// Why that run failed, or why Berth had to end it.
	Message string `json:"message,omitempty"`

	// The last pod of that run, if it failed.
	Pod string `json:"pod,omitempty"`

	// When that run ended.
	LastFinishTime *metav1.Time `json:"lastFinishTime,omitempty"`

	// When the last successful run ended.
	LastSuccessTime *metav1.Time `json:"lastSuccessTime,omitempty"`
}

// Child records the last write of one object. While both hashes hold, the
// object needs no write, whatever defaults and admission added to it.
type Child struct {
	// The object's kind.
	Kind string `json:"kind"`
	// The object's name.
	Name string `json:"name"`
	// A hash of what was sent.
	Rendered string `json:"rendered"`
	// A hash of what the API server made of it.
	Stored string `json:"stored"`
	// A hash of the labels, annotations and scale that were asked for.
	Settings string `json:"settings,omitempty"`
	// A hash of what admission overruled in its metadata or its scale, if anything.
	Overruled string `json:"overruled,omitempty"`
	// What it keeps from before it was adopted, if it was.
	Adopted string `json:"legacy,omitempty"`
	// The pod options of a Deployment that does not record its own, as after an upgrade or an adoption.
	Pods string `json:"pods,omitempty"`
}
