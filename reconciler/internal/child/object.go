package child

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is any Kubernetes object. The client has the same type, but pure packages may not import that.
type Object interface {
	metav1.Object
	runtime.Object
}

// List is any list of Kubernetes objects.
type List interface {
	metav1.ListInterface
	runtime.Object
}

// Key identifies an object within an app's namespace.
type Key struct{ Kind, Name string }

// KeyOf returns an object's key.
func KeyOf(object Object) Key { return Key{reflect.TypeOf(object).Elem().Name(), object.GetName()} }

func (k Key) String() string { return k.Kind + " " + k.Name }

// As returns object as a T, or nil if it is not one.
func As[T Object](object Object) T {
	typed, _ := object.(T)
	return typed
}

// Is reports whether object is a T.
func Is[T Object](object Object) bool {
	_, ok := object.(T)
	return ok
}

// First returns the first object of a type, or nil.
func First[T Object](objects []Object) (none T) {
	if i := slices.IndexFunc(objects, Is[T]); i >= 0 {
		return As[T](objects[i])
	}
	return none
}

// Clone returns a deep copy.
func Clone[T Object](object T) T {
	copied, _ := object.DeepCopyObject().(T)
	return copied
}

// IsClaim reports whether an object is storage.
func IsClaim(object Object) bool { return Is[*corev1.PersistentVolumeClaim](object) }
