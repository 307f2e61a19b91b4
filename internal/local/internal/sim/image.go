package sim

import (
	"crypto/sha256"
	"fmt"

	"github.com/distribution/reference"
)

// Image tags that make a container misbehave.
const (
	tagPullError    = "sim-pull-error"
	tagRegistryDown = "sim-registry-down"
	tagRoot         = "sim-root"
	tagNoCommand    = "sim-no-command"
	tagUnhealthy    = "sim-unhealthy"
	tagCrash        = "sim-crash"
	tagOOM          = "sim-oom"
	tagNeverReady   = "sim-never-ready"
)

type image struct {
	written    string // as in the pod's spec
	resolved   string // as a runtime reports it, with its registry
	repository string
	tag        string
}

func parseImage(written string) image {
	named, err := reference.ParseNormalizedNamed(written)
	if err != nil {
		return image{written: written, resolved: written, repository: written}
	}
	parsed := image{written: written, resolved: reference.TagNameOnly(named).String(), repository: named.Name()}
	if tagged, ok := named.(reference.Tagged); ok {
		parsed.tag = tagged.Tag()
	}
	return parsed
}

func (i image) id() string {
	return fmt.Sprintf("%s@sha256:%x", i.repository, sha256.Sum256([]byte(i.resolved)))
}

// notFoundMessage is what a kubelet on containerd says of a tag that the registry does not have.
func (i image) notFoundMessage() string {
	return fmt.Sprintf("Back-off pulling image %q: ErrImagePull: rpc error: code = NotFound desc = "+
		"failed to pull and unpack image %[2]q: failed to resolve reference %[2]q: %[2]s: not found",
		i.written, i.resolved)
}

// unavailableMessage is what it says when the registry itself fails.
func (i image) unavailableMessage() string {
	return fmt.Sprintf("Back-off pulling image %q: ErrImagePull: "+
		"failed to pull and unpack image %[2]q: failed to resolve reference %[2]q: unexpected status from HEAD request: 503 Service Unavailable",
		i.written, i.resolved)
}
