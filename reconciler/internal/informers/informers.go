// Package informers feeds the reconciler's cache, and knows when that cannot be trusted.
//
// Each kind of object has a watch of its own, and after an outage each comes back in its own time.
// Until the last one has, the cache mixes the present with the past.
package informers

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// Factory makes a cache's informers. Its zero value is ready.
type Factory struct {
	gaps gaps

	mu      sync.Mutex
	sources []*source
}

// New returns an informer. It fits the cache's option NewInformer.
func (f *Factory) New(from toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	s := &source{api: toolscache.ToListerWatcherWithContext(from), kind: fmt.Sprintf("%T", example), gaps: &f.gaps}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sources = append(f.sources, s)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}, example, resync, indexers)
}

// Check returns what would keep the cache from filling, such as a missing right. It reads no object.
func (f *Factory) Check(ctx context.Context) error {
	f.mu.Lock()
	sources := slices.Clone(f.sources)
	f.mu.Unlock()
	for _, s := range sources {
		nothing := metav1.ListOptions{FieldSelector: "metadata.name=-", ResourceVersion: anyVersion, TimeoutSeconds: new(int64(5))}
		if _, err := s.api.ListWithContext(ctx, nothing); err != nil {
			return err
		}
	}
	return nil
}

// Behind returns a kind of object whose watch is worth waiting for, or "" if there is none.
func (f *Factory) Behind() string { return f.gaps.behind(time.Now()) }
