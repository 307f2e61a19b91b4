package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Keys that Berth sets.
const (
	// LabelApp holds the app's name, on its objects and its pods.
	LabelApp = "berth.dev/app"
	// LabelEnvironment holds the environment's id, on a mirrored AppService.
	LabelEnvironment = "berth.dev/environment"
	// AnnotationOwner holds the [AppService.Identity] of the app that an object belongs to.
	AnnotationOwner = "berth.dev/owner"
	// AnnotationHandsOff, on an AppService, has Berth leave the app's objects alone
	// unless it is "false". It pauses an app when the server cannot be reached.
	AnnotationHandsOff = "berth.dev/hands-off"
	// Finalizer keeps an AppService until its objects are deleted or released.
	Finalizer = "berth.dev/workload"
)

// AppService is an application that Berth runs in this cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=appsvc,categories=berth
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas.current,selectorpath=.status.selector
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=.status.state
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=.status.replicas.ready
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=.status.replicas.desired
// +kubebuilder:printcolumn:name=Image,type=string,JSONPath=.spec.image
// +kubebuilder:printcolumn:name=Problem,type=string,JSONPath=`.status.problems[0].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')",message="the name must be 1 to 63 lowercase letters, digits or hyphens, starting with a letter and not ending with a hyphen"
type AppService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What should run.
	Spec AppServiceSpec `json:"spec"`

	// How it is doing. The default keeps tools that follow kstatus from taking a
	// new object, with no status yet, for a finished one.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status AppServiceStatus `json:"status,omitzero"`

	// Unreadable, unless empty, says which field of the stored spec is missing from Spec, and why.
	Unreadable string `json:"-"`
}

// AppServiceList is a list of AppServices.
//
// +kubebuilder:object:root=true
type AppServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AppService `json:"items"`
}
