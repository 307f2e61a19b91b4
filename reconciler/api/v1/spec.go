package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// AppServiceSpec says what should run. Only the image is required.
// +kubebuilder:validation:XValidation:rule="!has(self.storage) || size(self.storage) == 0 || !has(self.autoscaling) && (!has(self.replicas) || self.replicas <= 1)",message="storage serves one pod, so replicas must be 0 or 1"
// +kubebuilder:validation:XValidation:rule="!has(self.rollout) || !has(self.rollout.canary) || has(self.rollout.canary.enabled) && !self.rollout.canary.enabled || (!has(self.storage) || size(self.storage) == 0) && (!has(self.rollout.strategy) || self.rollout.strategy != 'Recreate')",message="rollout.canary runs new pods beside the old ones, so it cannot go with storage or the strategy Recreate"
type AppServiceSpec struct {
	// The main container.
	Container `json:",inline"`

	// The main container's name. Default: the app's.
	ContainerName string `json:"containerName,omitempty"`

	// How many pods to run. Default: 2; with storage, 1.
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// Lets an autoscaler choose the number of pods, instead of replicas.
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// The ports that the app listens on. Its Service exposes them.
	Ports []Port `json:"ports,omitempty"`

	// The Service in front of the pods.
	Service *Service `json:"service,omitempty"`

	// Hosts and paths at which the app answers HTTP from outside the cluster.
	Routes []Route `json:"routes,omitempty"`

	// Containers that run to completion before the others start.
	InitContainers []ExtraContainer `json:"initContainers,omitempty"`

	// Containers that run beside the main one.
	Sidecars []ExtraContainer `json:"sidecars,omitempty"`

	// Volumes that containers can mount.
	Volumes []Volume `json:"volumes,omitempty"`

	// Privileges and file ownership for all containers.
	PodSecurityContext *corev1.PodSecurityContext `json:"podSecurityContext,omitempty"`

	// The service account that pods run as.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Secrets with credentials for pulling images.
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// Labels that a pod's node must have.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Taints that pods accept on their node.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// Labels of the pods.
	PodLabels map[string]string `json:"podLabels,omitempty"`

	// Annotations of the pods.
	PodAnnotations map[string]string `json:"podAnnotations,omitempty"`

	// How long a pod gets to stop before it is killed. Default: 30.
	// +kubebuilder:validation:Minimum=0
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`

	// Read-only files in the main container.
	Files []File `json:"files,omitempty"`

	// Disks that outlive the pods, and the app itself.
	Storage []Storage `json:"storage,omitempty"`

	// Commands that run on a schedule.
	Jobs []Job `json:"jobs,omitempty"`

	// A command that must succeed for an image before any pod or job runs that image.
	PreDeploy *PreDeploy `json:"preDeploy,omitempty"`

	// How pods are replaced when the spec changes.
	Rollout *Rollout `json:"rollout,omitempty"`

	// What must be ready before a rollout starts.
	DependsOn []Dependency `json:"dependsOn,omitempty"`

	// Whether to roll the pods when the data of a Secret or ConfigMap that they use changes.
	RestartOnConfigChange bool `json:"restartOnConfigChange,omitempty"`

	// Whether to take over objects of the same names that no controller owns.
	Adopt bool `json:"adopt,omitempty"`

	// The labels by which the app's pods are known. It never changes.
	Selector map[string]string `json:"selector,omitempty"`

	// A strategic merge patch of the pod spec.
	// +kubebuilder:pruning:PreserveUnknownFields
	PodPatch *runtime.RawExtension `json:"podPatch,omitempty"`

	// What Berth needs to know beyond the API's spec.
	// +optional
	Control Control `json:"control,omitzero"`
}

// Autoscaling holds the bounds and targets of a HorizontalPodAutoscaler.
type Autoscaling struct {
	// The fewest pods. Default: 2, or 1 if that is maxReplicas.
	// +kubebuilder:validation:Minimum=1
	MinReplicas int32 `json:"minReplicas,omitempty"`

	// The most pods.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`

	// The percentage of requested CPU to aim for. Default: 80, unless memoryUtilization is set.
	// +kubebuilder:validation:Minimum=1
	CPUUtilization *int32 `json:"cpuUtilization,omitempty"`

	// The percentage of requested memory to aim for.
	// +kubebuilder:validation:Minimum=1
	MemoryUtilization *int32 `json:"memoryUtilization,omitempty"`
}

// Rollout says how pods are replaced.
type Rollout struct {
	// Default: RollingUpdate; with storage, Recreate.
	// +kubebuilder:validation:Enum=RollingUpdate;Recreate
	Strategy string `json:"strategy,omitempty"`

	// How many extra pods a rolling update may run. Default: 25%.
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// How many pods may be missing during a rolling update. Default: 0; if maxSurge is 0, 25%.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// How long a new pod must stay ready before an old one goes. Default: 10.
	// +kubebuilder:validation:Minimum=0
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`

	// How long a rollout may make no progress. Default: 600 more than minReadySeconds.
	// +kubebuilder:validation:Minimum=1
	DeadlineSeconds int32 `json:"deadlineSeconds,omitempty"`

	// Whether Berth's server rolls back a failed change. The operator alone does not.
	AutoRollback bool `json:"autoRollback,omitempty"`

	// When a pod with neither a readiness nor a startup probe gets traffic. Default: Listening.
	// +kubebuilder:validation:Enum=Listening;Started
	ReadyWhen string `json:"readyWhen,omitempty"`

	// How long a pod goes on serving after it is told to stop. Default: control.routing.drainSeconds, or else 5.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3600
	DrainSeconds *int32 `json:"drainSeconds,omitempty"`

	// Tries new pods on a part of the traffic first.
	Canary *Canary `json:"canary,omitempty"`
}

// Dependency is something that a rollout waits for.
// +kubebuilder:validation:ExactlyOneOf=appService;resource
type Dependency struct {
	// The name of an AppService in the same namespace, which must be ready.
	AppService string `json:"appService,omitempty"`

	// Another operator's resource.
	Resource *ResourceCondition `json:"resource,omitempty"`
}

// ResourceCondition is a condition that must be true on a resource in the app's namespace.
type ResourceCondition struct {
	// The resource's API version.
	APIVersion string `json:"apiVersion"`

	// Its kind.
	Kind string `json:"kind"`

	// Its name.
	Name string `json:"name"`

	// The type of the condition. Default: Ready.
	Condition string `json:"condition,omitempty"`
}
