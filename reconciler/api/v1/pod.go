package v1

import (
	corev1 "k8s.io/api/core/v1"
)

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

	// Always, IfNotPresent or Never.
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`

	// The process's working directory.
	WorkingDir string `json:"workingDir,omitempty"`

	// Secrets and ConfigMaps whose every key becomes a variable.
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`

	// What to do after the container starts and before it stops.
	Lifecycle *corev1.Lifecycle `json:"lifecycle,omitempty"`

	// The container's privileges.
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`

	// Where volumes and storage appear in the container.
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
}

// ExtraContainer is an init container or a sidecar.
type ExtraContainer struct {
	// The container's name.
	Name string `json:"name"`

	Container `json:",inline"`

	// The container's ports.
	Ports []ContainerPort `json:"ports,omitempty"`

	// Always keeps an init container running beside the others.
	// +kubebuilder:validation:Enum=Always
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy,omitempty"`
}

// Volume is a volume that containers can mount.
type Volume struct {
	// The name that mounts refer to.
	Name string `json:"name"`

	// Scratch space that lasts as long as the pod.
	EmptyDir *corev1.EmptyDirVolumeSource `json:"emptyDir,omitempty"`

	// A Secret.
	Secret *corev1.SecretVolumeSource `json:"secret,omitempty"`

	// A ConfigMap.
	ConfigMap *corev1.ConfigMapVolumeSource `json:"configMap,omitempty"`

	// A claim that someone else manages.
	PersistentVolumeClaim *corev1.PersistentVolumeClaimVolumeSource `json:"persistentVolumeClaim,omitempty"`
}
