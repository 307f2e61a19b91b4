package v1

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

// Control holds what the workload needs beyond the API's spec. It is part of the
// spec so that the generation covers it.
type Control struct {
	// The intent that this object mirrors. Only the mirror sets it.
	Intent *Intent `json:"intent,omitempty"`

	// Set by the mirror just before it deletes this object. Without it, deleting
	// a mirrored object leaves the app running.
	Deletion *Deletion `json:"deletion,omitempty"`
}

// Intent identifies an app in Berth's API, and one generation of it.
type Intent struct {
	// The app's resource name.
	Name string `json:"name"`
	// The app's uid.
	UID string `json:"uid"`
	// The app's generation.
	Generation int64 `json:"generation"`
}

// Deletion says that the app itself is deleted.
type Deletion struct{}

// The stamp of the write that a mirrored AppService holds. It is in annotations
// so that a change of labels alone is no new generation.
const (
	AnnotationEtag      = "berth.dev/etag"
	AnnotationWriteTime = "berth.dev/write-time"
	// AnnotationSeal is a hash of the spec and the stamp, as the mirror wrote them.
	AnnotationSeal = "berth.dev/seal"
)

// IntentUID returns the uid of the intent that this object mirrors, or "" if it
// was made by hand. The status remembers it, in case an edit removed spec.control.
func (a *AppService) IntentUID() string {
	if intent := a.Spec.Control.Intent; intent != nil {
		return intent.UID
	}
	return a.Status.IntentUID
}

// Mirrored reports whether this object came from Berth's API.
func (a *AppService) Mirrored() bool { return a.IntentUID() != "" }

// Identity tells this app from others of the same name. A mirrored app keeps it
// when its AppService is deleted and made again.
func (a *AppService) Identity() string {
	if a.Mirrored() {
		return a.IntentUID()
	}
	return string(a.UID)
}

// AppGeneration is the generation as the app's author counts it: the intent's,
// or else this object's.
func (a *AppService) AppGeneration() int64 {
	if intent := a.Spec.Control.Intent; intent != nil {
		return intent.Generation
	}
	return a.Generation
}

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
	return Hash([]string{Hash(a.Spec), a.Annotations[AnnotationEtag], a.Annotations[AnnotationWriteTime]})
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
