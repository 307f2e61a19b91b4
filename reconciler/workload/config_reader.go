package workload

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// configReader knows Secrets and ConfigMaps without keeping their data. Its cache
// holds only names and versions. An object that an app uses is read once for each
// version, and only its keys and a hash are remembered.
type configReader struct {
	cache   cache.Cache
	live    client.Reader
	digests *expiring.Expiring
}

// digest is what is remembered of a Secret or a ConfigMap.
type digest struct {
	keys []string
	hash string
}

func newConfigReader(manager ctrl.Manager, namespaces []string) (*configReader, error) {
	versions, err := cache.New(manager.GetConfig(), cache.Options{
		HTTPClient: manager.GetHTTPClient(), Scheme: manager.GetScheme(), Mapper: manager.GetRESTMapper(),
		DefaultNamespaces: limitedTo(namespaces), DefaultTransform: slim,
	})
	if err != nil {
		return nil, err
	}
	return &configReader{cache: versions, live: manager.GetAPIReader(), digests: expiring.NewExpiring()}, manager.Add(versions)
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

// read returns nil if there is no such object.
func (r *configReader) read(ctx context.Context, kind string, key client.ObjectKey) (*digest, error) {
	// A miss goes on to the API server: the object may have been made just before the app.
	known := metadataOf(kind)
	if err := r.cache.Get(ctx, key, known); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	remembered, _ := r.digests.Get(versionOf(known))
	if d, ok := remembered.(*digest); ok {
		return d, nil
	}
	object, data, err := r.fetch(ctx, kind, key)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	d := &digest{keys: slices.Collect(maps.Keys(data)), hash: berthv1.Hash(data)}
	r.digests.Set(versionOf(object), d, time.Hour)
	return d, nil
}

func (r *configReader) fetch(ctx context.Context, kind string, key client.ObjectKey) (client.Object, map[string][]byte, error) {
	data := map[string][]byte{}
	if kind == kindSecret {
		var secret corev1.Secret
		err := r.live.Get(ctx, key, &secret)
		maps.Copy(data, secret.Data)
		return &secret, data, err
	}
	var configMap corev1.ConfigMap
	err := r.live.Get(ctx, key, &configMap)
	maps.Copy(data, configMap.BinaryData)
	for name, text := range configMap.Data {
		data[name] = []byte(text)
	}
	return &configMap, data, err
}
