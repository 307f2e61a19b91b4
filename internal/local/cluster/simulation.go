package cluster

import "berth.dev/berth/internal/local/internal/sim"

// PendingAnnotation keeps a LoadBalancer Service from getting an address, whatever its value.
const PendingAnnotation = sim.PendingAnnotation

// Digest returns the digest, as sha256:..., that a simulated node would get if it pulled the image now.
func (c *Cluster) Digest(image string) string { return c.registry.Digest(image) }

// MoveTag is a push: it gives an image's tag to what another tag of the same repository has.
// As on a real node, a tag that was pulled before is pulled again only under the policy Always.
func (c *Cluster) MoveTag(image, otherTag string) { c.registry.MoveTag(image, otherTag) }
