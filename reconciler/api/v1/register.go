// Package v1 holds the types of the AppService custom resource.
//
// A spec is spelt exactly like the API's, so the mirror converts through JSON.
// Its validation is never stricter than the API's.
//
// +kubebuilder:object:generate=true
// +groupName=berth.dev
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "berth.dev", Version: "v1"}

// Kind is the kind of an AppService.
const Kind = "AppService"

// AddToScheme registers these types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AppService{}, &AppServiceList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
