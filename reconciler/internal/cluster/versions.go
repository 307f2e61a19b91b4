package cluster

import (
	"reflect"
	"strconv"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rememberedVersions is how many objects have their version remembered. A cache
// catches up long before that many others have been written.
const rememberedVersions = 20_000

// versions remembers which resource version each object is known to have reached.
// A watch can stand still for a minute after an outage, while other requests succeed.
type versions struct {
	mu      sync.Mutex
	reached *simplelru.LRU[objectID, uint64]
}

// objectID has no uid, so that a deleted object counts as older than one that has taken its name.
type objectID struct {
	kind reflect.Type
	key  client.ObjectKey
}

func newVersions() *versions {
	reached, _ := simplelru.NewLRU[objectID, uint64](rememberedVersions, nil) // Only a size below one is an error.
	return &versions{reached: reached}
}

// note records that an object has reached a version, or a later one.
func (v *versions) note(object client.Object, version uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	known, _ := v.reached.Peek(idOf(object))
	v.reached.Add(idOf(object), max(known, version))
}

func (v *versions) isOutdated(object client.Object) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	known, _ := v.reached.Peek(idOf(object))
	return versionOf(object) < known
}

func idOf(object client.Object) objectID {
	return objectID{reflect.TypeOf(object), client.ObjectKeyFromObject(object)}
}

// versionOf returns 0 for an object that is not stored. The versions of one kind of object are integers that only rise.
func versionOf(object client.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return version
}
