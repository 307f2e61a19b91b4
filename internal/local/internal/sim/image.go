package sim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/distribution/reference"
)

// image is a reference to an image, taken apart.
type image struct {
	written    string // as in the pod's spec
	repository string // with its registry
	tag        string // empty only beside a digest
	digest     string // empty unless it was written
}

func parseImage(written string) image {
	parsed := image{written: written, repository: written}
	named, err := reference.ParseNormalizedNamed(written)
	if err != nil {
		return parsed
	}
	parsed.repository = named.Name()
	if tagged, ok := reference.TagNameOnly(named).(reference.Tagged); ok {
		parsed.tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		parsed.digest = digested.Digest().String()
	}
	return parsed
}

// name is what a runtime pulls. A digest makes it ignore the tag.
func (i image) name() string {
	if i.digest != "" {
		return i.repository + "@" + i.digest
	}
	return i.tagged()
}

// reported is what a container's status calls the image. For one that was pulled by digest,
// containerd gives the hash of its configuration, which looks like a digest but cannot be pulled.
func (i image) reported() string {
	if i.digest != "" {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(i.digest)))
	}
	return i.tagged()
}

func (i image) tagged() string { return i.repository + ":" + i.tag }

// firstDigest is the digest that the tag has until it is moved.
func (i image) firstDigest() string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(i.tagged())))
}

// pullError is what containerd says when it cannot pull the image of a program, if it cannot.
func (i image) pullError(p program) string {
	failed := fmt.Sprintf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q", i.name())
	switch {
	case p.missing:
		return fmt.Sprintf("rpc error: code = NotFound desc = %s: %s: not found", failed, i.name())
	case p.unreachable:
		host, path, _ := strings.Cut(i.repository, "/")
		return fmt.Sprintf(`%s: failed to do request: Head "https://%s/v2/%s/manifests/%s": dial tcp 192.0.2.100:443: connect: connection refused`,
			failed, host, path, cmp.Or(i.digest, i.tag))
	default:
		return ""
	}
}
