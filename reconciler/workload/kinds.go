package workload

import (
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The kinds of object that an app can own: those that every cluster has, and all.
var (
	builtinKinds = []kind{deployments, services, autoscalers, budgets, ingresses, configMaps, claims, cronJobs}
	allKinds     = append(slices.Clone(builtinKinds), httpRoutes)
)

// kinds returns those of this cluster.
func (c *Controller) kinds() []kind {
	if c.hasGateways.Load() {
		return allKinds
	}
	return builtinKinds
}

// kind is what sync must know of one kind of object.
type kind interface {
	name() string
	blank() client.Object
	blankList() client.ObjectList
	// hash digests the content that replace sets.
	hash(object client.Object) string
	// replace gives next the content of desired, and keeps what others own in it.
	replace(next, desired client.Object)
	// adjust sets what can change without replacing the content.
	adjust(next, desired client.Object)
	// needsRecreating reports whether no update could turn live into desired.
	needsRecreating(live, desired client.Object) bool
}

// kindFor implements kind with functions of the concrete type.
type kindFor[T client.Object, List client.ObjectList] struct {
	hashOf       func(T) string
	replaceIn    func(next, desired T)
	adjustIn     func(next, desired T)
	mustRecreate func(live, desired T) bool
}

func (kindFor[T, List]) name() string                 { return reflect.TypeFor[T]().Elem().Name() }
func (kindFor[T, List]) blank() client.Object         { return allocate[T]() }
func (kindFor[T, List]) blankList() client.ObjectList { return allocate[List]() }

func (k kindFor[T, List]) hash(object client.Object) string { return k.hashOf(as[T](object)) }

func (k kindFor[T, List]) replace(next, desired client.Object) {
	k.replaceIn(as[T](next), clone(as[T](desired)))
}

func (k kindFor[T, List]) adjust(next, desired client.Object) {
	if k.adjustIn != nil {
		k.adjustIn(as[T](next), as[T](desired))
	}
}

func (k kindFor[T, List]) needsRecreating(live, desired client.Object) bool {
	return k.mustRecreate != nil && k.mustRecreate(as[T](live), as[T](desired))
}

func kindOf(object client.Object) kind {
	for _, kind := range allKinds {
		if kind.name() == reflect.TypeOf(object).Elem().Name() {
			return kind
		}
	}
	panic(fmt.Sprintf("%T is not a kind of child", object))
}

// allocate returns a pointer of type P to a new value.
func allocate[P any]() P {
	pointer, _ := reflect.TypeAssert[P](reflect.New(reflect.TypeFor[P]().Elem()))
	return pointer
}

// as returns object as a T, or nil if it is not one.
func as[T client.Object](object client.Object) T {
	typed, _ := object.(T)
	return typed
}
