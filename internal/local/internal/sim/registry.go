package sim

import (
	"cmp"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// Registry stands for every image registry, and for the nodes' store of what they
// have pulled. The nodes share one store, so what a pod runs never depends on where it lands.
type Registry struct {
	mu sync.Mutex
	// moved has the present digest of each tag that was moved.
	moved map[string]string
	// origins has the tag that first had each digest, which says what the image does.
	origins map[string]string
	// pulled has the digest that the nodes hold for each name.
	pulled map[string]string
}

// NewRegistry returns a registry in which no tag has been moved.
func NewRegistry() *Registry {
	return &Registry{moved: map[string]string{}, origins: map[string]string{}, pulled: map[string]string{}}
}

// Digest returns the digest that a pull of the image would bring now.
func (r *Registry) Digest(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.resolve(parseImage(name))
}

// MoveTag gives an image's tag to what another tag of its repository has.
func (r *Registry) MoveTag(name, otherTag string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := parseImage(name)
	r.moved[i.tagged()] = r.resolve(image{repository: i.repository, tag: otherTag})
}

func (r *Registry) resolve(i image) (digest string) {
	r.origins[i.firstDigest()] = i.tag
	return cmp.Or(i.digest, r.moved[i.tagged()], i.firstDigest())
}

// find returns the digest that a container of the image would run, and whether the nodes must pull it first.
func (r *Registry) find(i image, policy corev1.PullPolicy) (digest string, mustPull bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if held, ok := r.pulled[i.name()]; ok && policy != corev1.PullAlways {
		return held, false
	}
	return r.resolve(i), policy != corev1.PullNever
}

// keep notes a pull that succeeded.
func (r *Registry) keep(i image, digest string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pulled[i.name()] = digest
}

// programOf returns what a digest of the image does. One that no tag is known to have had is healthy.
func (r *Registry) programOf(i image, digest string) program {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A pod that is older than this registry has not been through a pull.
	r.resolve(i)
	p, _ := programFor(r.origins[digest])
	return p
}
