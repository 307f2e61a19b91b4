package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LabelCanaryOf holds the app's name, on the pods of its canary.
const LabelCanaryOf = "berth.dev/canary-of"

// Canary says how new pods are tried on a part of the traffic, before they replace the others.
type Canary struct {
	// Whether there is a canary at all. Default: true.
	Enabled *bool `json:"enabled,omitempty"`

	// The shares of the traffic to try, in order. Default: those of control.canary.defaults.
	// +kubebuilder:validation:MaxItems=20
	Steps []CanaryStep `json:"steps,omitempty"`

	// What the canary must pass at each step. Default: those of control.canary.defaults.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	Checks []CanaryCheck `json:"checks,omitempty"`
}

// CanaryStep is one share of the traffic.
type CanaryStep struct {
	// The share. Without a Gateway it is the nearest ratio of pods, and at most a half.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Percent int32 `json:"percent"`

	// How long the step lasts at least. Default: 60; for a manual step, 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=604800
	PauseSeconds *int32 `json:"pauseSeconds,omitempty"`

	// Whether the step then waits for control.canary.order.
	Manual bool `json:"manual,omitempty"`
}

// CanaryCheck is a query to the reconciler's Prometheus, and the bounds of a good answer.
// +kubebuilder:validation:XValidation:rule="has(self.min) || has(self.max)",message="set min or max, or the check could never fail"
type CanaryCheck struct {
	// What the status calls it.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// PromQL. Inside quotes, Berth fills in $namespace, $app, $service, $pods and $stablePods.
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`

	// The lowest value that is good.
	Min *float64 `json:"min,omitempty"`

	// The highest value that is good.
	Max *float64 `json:"max,omitempty"`

	// How long the canary has traffic before a sample counts. Default: 60.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	WarmUpSeconds *int32 `json:"warmUpSeconds,omitempty"`

	// The time between samples. Default: 15.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=300
	IntervalSeconds int32 `json:"intervalSeconds,omitempty"`

	// How many bad samples in a row fail the canary. Default: 3.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	FailureLimit int32 `json:"failureLimit,omitempty"`

	// What an empty answer does. Default: Hold.
	// +kubebuilder:validation:Enum=Hold;Pass
	OnNoData string `json:"onNoData,omitempty"`
}

// CanaryControl is what is asked of an app's canary, beyond rollout.canary.
type CanaryControl struct {
	// The steps and the checks to use where rollout.canary has none.
	Defaults *Canary `json:"defaults,omitempty"`

	// Whether this spec rolls out with no steps, as a rollback does.
	Skip bool `json:"skip,omitempty"`

	// A decision about the canary that is under way.
	// +optional
	Order CanaryOrder `json:"order,omitzero"`
}

// CanaryOrder is a decision about one canary. It means nothing to any other.
type CanaryOrder struct {
	// That canary's status.canary.id.
	ID string `json:"id"`

	// How many of its steps count as passed.
	PassedSteps int32 `json:"passedSteps,omitempty"`

	// Whether it is to fail.
	Abort bool `json:"abort,omitempty"`
}

// CanaryState is what a canary is doing.
type CanaryState string

// The states of a canary. Each step goes through the first three.
const (
	CanaryStarting  CanaryState = "STARTING"
	CanaryRunning   CanaryState = "RUNNING"
	CanaryWaiting   CanaryState = "WAITING"
	CanaryPromoting CanaryState = "PROMOTING"
	CanaryFinishing CanaryState = "FINISHING"
	CanaryFailed    CanaryState = "FAILED"
)

// IsOnTrial reports whether the canary is at one of its steps.
func (s CanaryState) IsOnTrial() bool {
	return s == CanaryStarting || s == CanaryRunning || s == CanaryWaiting
}

// CanaryStatus says how far a canary has come. It is all that a reconciler needs to go on with it.
type CanaryStatus struct {
	// Tells this canary from the app's others.
	ID string `json:"id"`
	// STARTING, RUNNING, WAITING, PROMOTING, FINISHING or FAILED.
	State CanaryState `json:"state"`
	// The present step, from 1.
	Step int32 `json:"step"`
	// How many steps there are.
	Steps int32 `json:"steps"`
	// The share of the traffic that it really gets.
	Percent int32 `json:"percent"`
	// The share that the step asks for.
	TargetPercent int32 `json:"targetPercent"`
	// How many pods it should have.
	Pods int32 `json:"pods"`
	// How many of them are ready.
	ReadyPods int32 `json:"readyPods"`
	// When the step's pause and warm-up are over.
	StepEndTime *metav1.Time `json:"stepEndTime,omitempty"`
	// What it is doing or waiting for.
	Message string `json:"message,omitempty"`
	// How each check is doing.
	Checks []CanaryCheckStatus `json:"checks,omitempty"`

	// A hash of the pods and the steps that it tries. Another is another canary.
	Change string `json:"change,omitempty"`
	// The digest that its pods were told to run, if any.
	PinnedDigest string `json:"pinnedDigest,omitempty"`
	// The digest that they did run, and so the one to promote.
	Digest string `json:"digest,omitempty"`
	// The restart stamp that the stable pods need not be replaced for.
	Restart string `json:"restart,omitempty"`
	// A hash of the secrets and the configuration of which the same is true.
	Config string `json:"config,omitempty"`
	// The weight that routes give it. It follows a step only once that step has its pods.
	Weight int32 `json:"weight,omitempty"`
	// When it first had traffic.
	TrafficTime *metav1.Time `json:"trafficTime,omitempty"`
	// When the step got its traffic.
	StepStartTime *metav1.Time `json:"stepStartTime,omitempty"`
	// Since when the step has lacked pods or its route.
	StallTime *metav1.Time `json:"stallTime,omitempty"`
	// What is remembered of its pods until they are all available.
	Rollout *RolloutProgress `json:"rollout,omitempty"`
	// Why it failed. Its pods, which showed that, are gone soon after.
	Problems []Problem `json:"problems,omitempty"`
}

// CheckResult is the verdict on one sample.
type CheckResult string

// The results of a sample.
const (
	CheckGood   CheckResult = "GOOD"
	CheckBad    CheckResult = "BAD"
	CheckNoData CheckResult = "NO_DATA"
	CheckError  CheckResult = "ERROR"
)

// CanaryCheckStatus says how one check is doing.
type CanaryCheckStatus struct {
	// The check's name.
	Name string `json:"name"`
	// Its min.
	Min *float64 `json:"min,omitempty"`
	// Its max.
	Max *float64 `json:"max,omitempty"`
	// The last sample's value, if it has one.
	Value *float64 `json:"value,omitempty"`
	// The last sample's result. It is empty during the warm-up.
	Result CheckResult `json:"result,omitempty"`
	// How many bad samples there have been since the last good one.
	Failures int32 `json:"failures,omitempty"`
	// The last 30 samples, oldest first.
	Samples []CanarySample `json:"samples,omitempty"`
	// Why the last sample is an ERROR.
	Error string `json:"error,omitempty"`
	// When it last passed.
	PassTime *metav1.Time `json:"passTime,omitempty"`
}

// CanarySample is one answer of Prometheus.
type CanarySample struct {
	// When it was asked.
	Time metav1.Time `json:"time"`
	// The value, if there is one. Of several series, it is the worst.
	Value *float64 `json:"value,omitempty"`
	// GOOD, BAD, NO_DATA or ERROR.
	Result CheckResult `json:"result"`
}
