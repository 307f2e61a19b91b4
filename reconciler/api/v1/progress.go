package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutProgress is what a rollout's verdict depends on that the pods do not show.
type RolloutProgress struct {
	// A hash of the Deployment's spec without its scale. Another is another rollout.
	Hash string `json:"hash"`
	// When the rollout was first seen.
	StartTime metav1.Time `json:"startTime"`
	// The ReplicaSet of its pods, once there is one.
	ReplicaSet string `json:"replicaSet,omitempty"`
	// How many of them were ready when last seen.
	ReadyPods int32 `json:"readyPods,omitempty"`
	// When new content last made progress. A mere scale or a lost pod has none.
	ProgressTime *metav1.Time `json:"progressTime,omitempty"`
	// The problems that its pods have.
	Faults []Fault `json:"faults,omitempty"`
}

// Fault is the past of one problem of a rollout.
type Fault struct {
	// The problem's reason.
	Reason string `json:"reason"`
	// The problem's container.
	Container string `json:"container,omitempty"`
	// When it was first seen.
	Since metav1.Time `json:"since"`
	// Whether it has made the rollout fail.
	Fatal bool `json:"fatal,omitempty"`
}

// Probation is the time after a rollout in which containers that keep restarting still fail it.
type Probation struct {
	// A hash of the pod template that was ready.
	Template string `json:"template"`
	// When its probation ends. Pods that were already running when Berth first saw them have none.
	EndTime *metav1.Time `json:"endTime,omitempty"`
}
