package child

import (
	"reflect"
	"slices"
)

// AllKinds are the kinds of object that an app can own. Only the last can be missing from a cluster.
var AllKinds = []Kind{Deployments, Services, Autoscalers, Budgets, Ingresses, ConfigMaps, Claims, CronJobs, HTTPRoutes}

// Kinds returns those that a cluster has.
func Kinds(hasGateways bool) []Kind {
	if hasGateways {
		return AllKinds
	}
	return AllKinds[:len(AllKinds)-1]
}

// Kind is what Berth must know in order to update one kind of object.
type Kind interface {
	Name() string
	New() Object
	NewList() List
	// Hash digests the content that Replace sets.
	Hash(object Object) string
	// Replace gives next the content of desired, and keeps what others own in it.
	Replace(next, desired Object)
	// Adjust sets what can change without replacing the content.
	Adjust(next, desired Object)
	// NeedsRecreating reports whether no update could turn live into desired.
	NeedsRecreating(live, desired Object) bool
}

// kindFor implements Kind with functions of the concrete type.
type kindFor[T Object, L List] struct {
	hashOf       func(T) string
	replaceIn    func(next, desired T)
	adjustIn     func(next, desired T)
	mustRecreate func(live, desired T) bool
}

func (kindFor[T, L]) Name() string                { return reflect.TypeFor[T]().Elem().Name() }
func (kindFor[T, L]) New() Object                 { return allocate[T]() }
func (kindFor[T, L]) NewList() List               { return allocate[L]() }
func (k kindFor[T, L]) Hash(object Object) string { return k.hashOf(As[T](object)) }

func (k kindFor[T, L]) Replace(next, desired Object) { k.replaceIn(As[T](next), Clone(As[T](desired))) }

func (k kindFor[T, L]) Adjust(next, desired Object) {
	if k.adjustIn != nil {
		k.adjustIn(As[T](next), As[T](desired))
	}
}

func (k kindFor[T, L]) NeedsRecreating(live, desired Object) bool {
	return k.mustRecreate != nil && k.mustRecreate(As[T](live), As[T](desired))
}

// KindOf takes an object of one of [AllKinds].
func KindOf(object Object) Kind {
	return AllKinds[slices.IndexFunc(AllKinds, func(kind Kind) bool { return kind.Name() == KeyOf(object).Kind })]
}

// allocate returns a pointer of type P to a new value.
func allocate[P any]() P {
	pointer, _ := reflect.TypeAssert[P](reflect.New(reflect.TypeFor[P]().Elem()))
	return pointer
}
