package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// AppServiceSpec says what should run. Only the image is required.
type AppServiceSpec struct {
	// The main container.
	Container `json:",inline"`

	// How many pods to run. Default: 2.
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// The main container's ports. The app's Service exposes them.
	Ports []Port `json:"ports,omitempty"`

	// How pods are replaced when the spec changes.
	Rollout *Rollout `json:"rollout,omitempty"`

	// What Berth needs to know beyond the API's spec.
	// +optional
	Control Control `json:"control,omitzero"`
}

// Container is what every container of an app can set.
type Container struct {
	// The image, such as nginx:1.27.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`

	// Replaces the image's entrypoint.
	Command []string `json:"command,omitempty"`

	// Replaces the image's arguments.
	Args []string `json:"args,omitempty"`

	// Environment variables, in order.
	Env []corev1.EnvVar `json:"env,omitempty"`

	// What the container needs and may use.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// Decides when a pod gets traffic and counts as ready.
	ReadinessProbe *corev1.Probe `json:"readinessProbe,omitempty"`

	// Restarts the container when it fails.
	LivenessProbe *corev1.Probe `json:"livenessProbe,omitempty"`

	// Holds back the other probes until it first succeeds.
	StartupProbe *corev1.Probe `json:"startupProbe,omitempty"`
}

// Port is a port of the main container, and how the Service exposes it.
type Port struct {
	// A name that probes can refer to.
	// +kubebuilder:validation:MaxLength=15
	Name string `json:"name,omitempty"`

	// The port that the process listens on.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	ContainerPort int32 `json:"containerPort"`

	// Default: TCP.
	// +kubebuilder:validation:Enum=TCP;UDP;SCTP
	Protocol corev1.Protocol `json:"protocol,omitempty"`

	// Whether the Service has this port. Default: true.
	Expose *bool `json:"expose,omitempty"`

	// The port's number on the Service. Default: containerPort.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	ServicePort int32 `json:"servicePort,omitempty"`

	// The port's name on the Service. Default: name, or else such as tcp-80.
	ServicePortName string `json:"servicePortName,omitempty"`

	// A hint for proxies, such as http.
	AppProtocol *string `json:"appProtocol,omitempty"`
}

// Rollout says how pods are replaced.
type Rollout struct {
	// Default: RollingUpdate.
	// +kubebuilder:validation:Enum=RollingUpdate;Recreate
	Strategy string `json:"strategy,omitempty"`

	// How many extra pods a rolling update may run. Default: 25%.
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// How many pods may be missing during a rolling update. Default: 25%.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// How long a pod must stay ready to count as available.
	// +kubebuilder:validation:Minimum=0
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`

	// How long a rollout may make no progress. Default: 600 more than minReadySeconds.
	// +kubebuilder:validation:Minimum=1
	DeadlineSeconds int32 `json:"deadlineSeconds,omitempty"`
}
