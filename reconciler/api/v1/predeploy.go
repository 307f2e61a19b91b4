package v1

import corev1 "k8s.io/api/core/v1"

// PreDeploy is a command, such as a database migration, that must succeed for an image before any pod runs that image.
// +kubebuilder:validation:XValidation:rule="has(self.command) && size(self.command) > 0 || has(self.args) && size(self.args) > 0",message="set command or args, or preDeploy would start the app itself"
type PreDeploy struct {
	// Replaces the image's entrypoint.
	Command []string `json:"command,omitempty"`

	// Replaces the image's arguments.
	Args []string `json:"args,omitempty"`

	// Variables that follow the app's, or replace those of the same name.
	Env []corev1.EnvVar `json:"env,omitempty"`

	// Default: the main container's.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// How long it may take once a node has its pod. Default: 600.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// Whether earlier images cannot run after it, so that no automatic rollback goes back to them.
	Irreversible bool `json:"irreversible,omitempty"`
}

// RunState is how far a run of a command has come.
type RunState string

// The states of a run. The API adds CANCELLED and LOST.
const (
	RunPending   RunState = "PENDING"
	RunRunning   RunState = "RUNNING"
	RunSucceeded RunState = "SUCCEEDED"
	RunFailed    RunState = "FAILED"
)

// HasEnded reports whether the run is over.
func (s RunState) HasEnded() bool { return s == RunSucceeded || s == RunFailed }

// PreDeployStatus is what is remembered of spec.preDeploy, as its Jobs do not last.
type PreDeployStatus struct {
	// The latest run, while it goes on or concerns the present spec.
	PreDeployRun `json:",inline"`

	// How many runs have been started.
	Runs int32 `json:"runs,omitempty"`

	// What it has succeeded for, oldest first. Each is a hash of the image and of
	// preDeploy, and then the start of the image's digest if that is known.
	Succeeded []string `json:"succeeded,omitempty"`
}

// PreDeployRun is one run of spec.preDeploy.
type PreDeployRun struct {
	// The name of its Job.
	Task string `json:"task,omitempty"`
	// PENDING, RUNNING, SUCCEEDED or FAILED.
	State RunState `json:"state,omitempty"`
	// A hash of the spec that it was started for. A failed run is repeated only for another.
	Change string `json:"change,omitempty"`
	// Why it failed.
	Message string `json:"message,omitempty"`
	// Its pod, if it failed and that pod's output says more.
	Pod string `json:"pod,omitempty"`
	// What keeps its pod from starting.
	Faults []Fault `json:"faults,omitempty"`
}
