package v1

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

// The stamp of the write that a mirrored AppService holds. It is in annotations
// so that a change of labels alone is no new generation.
const (
	AnnotationEtag      = "berth.dev/etag"
	AnnotationWriteTime = "berth.dev/write-time"
	// AnnotationSeal is a hash of the spec and the stamp, as the mirror wrote them.
	AnnotationSeal = "berth.dev/seal"
)

// AnnotationTraceParent holds the W3C traceparent of the write, so that its trace
// goes on in the cluster. The seal does not cover it, and no child inherits it.
const AnnotationTraceParent = "berth.dev/traceparent"

// Seal stamps this object with a write, and marks its spec as the mirror's.
func (a *AppService) Seal(etag string, written time.Time) {
	if a.Annotations == nil {
		a.Annotations = map[string]string{}
	}
	a.Annotations[AnnotationEtag] = etag
	a.Annotations[AnnotationWriteTime] = written.UTC().Format(time.RFC3339Nano)
	a.Annotations[AnnotationSeal] = a.seal()
}

// Sealed reports whether the spec and the stamp are as the mirror wrote them. It
// catches accidents; it is no defence against someone who may write the object.
func (a *AppService) Sealed() bool { return a.Annotations[AnnotationSeal] == a.seal() }

// WriteTime returns the store's time of the write that this object holds.
func (a *AppService) WriteTime() time.Time {
	written, _ := time.Parse(time.RFC3339Nano, a.Annotations[AnnotationWriteTime])
	return written
}

func (a *AppService) seal() string {
	return Hash([]string{a.Spec.Hash(), a.Annotations[AnnotationEtag], a.Annotations[AnnotationWriteTime]})
}

// Hash digests a spec. It is the same before and after a trip through the API
// server, which respells the JSON of a podPatch.
func (s AppServiceSpec) Hash() string {
	var patch any
	if s.PodPatch != nil && json.Unmarshal(s.PodPatch.Raw, &patch) == nil {
		s.PodPatch = nil
		return Hash([]string{Hash(s), Hash(patch)})
	}
	return Hash(s)
}

// Hash returns a short digest of a value's JSON form.
func Hash[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // API types always have one.
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
