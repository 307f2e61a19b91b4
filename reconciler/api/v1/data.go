package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// File is a read-only text file.
type File struct {
	// The file's path in the container.
	Path string `json:"path"`

	// The file's text.
	Content string `json:"content,omitempty"`
}

// Storage is a disk of the app's own.
type Storage struct {
	// The disk's name, which volumeMounts can refer to.
	Name string `json:"name"`

	// It can grow, and never shrinks.
	Size resource.Quantity `json:"size"`

	// Default: the cluster's.
	StorageClass *string `json:"storageClass,omitempty"`

	// Where it appears in the main container.
	MountPath string `json:"mountPath,omitempty"`
}

// Job is a command that runs on a schedule, with the app's image, variables, files and storage.
type Job struct {
	// The job's name.
	Name string `json:"name"`

	// When to run, in cron's five fields.
	Schedule string `json:"schedule"`

	// The time zone of the schedule.
	TimeZone *string `json:"timeZone,omitempty"`

	// Replaces the image's entrypoint.
	Command []string `json:"command,omitempty"`

	// Replaces the image's arguments.
	Args []string `json:"args,omitempty"`

	// Variables that follow the app's, or replace those of the same name.
	Env []corev1.EnvVar `json:"env,omitempty"`

	// Default: the main container's.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// Whether the schedule is off.
	Suspend bool `json:"suspend,omitempty"`

	// How often a failed run is tried again. Default: 6.
	// +kubebuilder:validation:Minimum=0
	BackoffLimit *int32 `json:"backoffLimit,omitempty"`

	// How long a run may take.
	// +kubebuilder:validation:Minimum=1
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
}
