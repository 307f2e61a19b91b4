package workload

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// configKey names a Secret or a ConfigMap.
type configKey struct{ kind, namespace, name string }

// digest is what is remembered of a Secret or a ConfigMap.
type digest struct {
	keys []string
	hash string
}

// configReader knows the Secrets and ConfigMaps that apps use, and no others. It
// reads each once for each version, and remembers only its keys and a hash.
type configReader struct {
	live client.Reader

	mu    sync.Mutex
	inUse map[configKey]*usage
	byApp map[client.ObjectKey][]configKey
}

type usage struct {
	apps sets.Set[client.ObjectKey]
	// digest is nil until the object has been read, and again once it changes.
	digest *digest
	// changes tells a read that the object changed while it was under way.
	changes int
}

func newConfigReader(live client.Reader) *configReader {
	return &configReader{live: live, inUse: map[configKey]*usage{}, byApp: map[client.ObjectKey][]configKey{}}
}

// follow says what an app uses now. It comes before any read, so that no change is missed.
func (r *configReader) follow(app client.ObjectKey, keys []configKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		if r.inUse[key] == nil {
			r.inUse[key] = &usage{apps: sets.New[client.ObjectKey]()}
		}
		r.inUse[key].apps.Insert(app)
	}
	for _, key := range r.byApp[app] {
		if use := r.inUse[key]; use != nil && !slices.Contains(keys, key) && use.apps.Delete(app).Len() == 0 {
			delete(r.inUse, key)
		}
	}
	if r.byApp[app] = keys; len(keys) == 0 {
		delete(r.byApp, app)
	}
}

// changed forgets what an object held, and returns the apps that use it.
func (r *configReader) changed(key configKey) []client.ObjectKey {
	r.mu.Lock()
	defer r.mu.Unlock()
	use := r.inUse[key]
	if use == nil {
		return nil
	}
	use.digest = nil
	use.changes++
	return use.apps.UnsortedList()
}

func (r *configReader) followed() []configKey {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.inUse))
}

// read takes an object that is followed, and returns nil if it does not exist. That
// is not remembered: the object may be made just before the next app that uses it.
func (r *configReader) read(ctx context.Context, key configKey) (*digest, error) {
	r.mu.Lock()
	use := r.inUse[key]
	known, changes := use.digest, use.changes
	r.mu.Unlock()
	if known != nil {
		return known, nil
	}
	data, err := r.fetch(ctx, key)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	found := &digest{keys: slices.Collect(maps.Keys(data)), hash: berthv1.Hash(data)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if use.changes == changes {
		use.digest = found
	}
	return found, nil
}

func (r *configReader) fetch(ctx context.Context, key configKey) (map[string][]byte, error) {
	data, name := map[string][]byte{}, client.ObjectKey{Namespace: key.namespace, Name: key.name}
	if key.kind == kindSecret {
		var secret corev1.Secret
		err := r.live.Get(ctx, name, &secret)
		maps.Copy(data, secret.Data)
		return data, err
	}
	var configMap corev1.ConfigMap
	err := r.live.Get(ctx, name, &configMap)
	maps.Copy(data, configMap.BinaryData)
	for name, text := range configMap.Data {
		data[name] = []byte(text)
	}
	return data, err
}
