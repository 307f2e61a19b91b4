// Package metadata sets Berth's labels and annotations on objects that others
// label and annotate too.
package metadata

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations that list which keys are Berth's to remove. Keys under
// berth.dev/ need no listing.
const (
	ownLabels      = "berth.dev/labels"
	ownAnnotations = "berth.dev/annotations"
)

// Merge gives object the labels and annotations of desired, and removes those
// that an earlier Merge gave it and desired no longer has. All others stay.
func Merge(object, desired metav1.Object) {
	labels, labelKeys := MergeKeys(object.GetLabels(), desired.GetLabels(), object.GetAnnotations()[ownLabels])
	annotations, annotationKeys := MergeKeys(object.GetAnnotations(), desired.GetAnnotations(), object.GetAnnotations()[ownAnnotations])
	object.SetLabels(labels)
	object.SetAnnotations(annotations)
	Annotate(object, ownLabels, labelKeys)
	Annotate(object, ownAnnotations, annotationKeys)
}

// MergeKeys is [Merge] for one map. It takes and returns the list of Berth's keys.
func MergeKeys(present, desired map[string]string, ownKeys string) (merged map[string]string, nowOwn string) {
	merged = make(map[string]string, len(present)+len(desired))
	maps.Copy(merged, present)
	for key := range strings.SplitSeq(ownKeys, ",") {
		delete(merged, key)
	}
	maps.Copy(merged, desired)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(desired)), func(key string) bool { return strings.HasPrefix(key, "berth.dev/") })
	return merged, strings.Join(keys, ",")
}

// Own returns the labels and annotations that [Merge] gave an object, but for those under berth.dev/.
func Own(object metav1.Object) (labels, annotations map[string]string) {
	pick := func(all map[string]string, listing string) map[string]string {
		keys, own := strings.Split(object.GetAnnotations()[listing], ","), maps.Clone(all)
		maps.DeleteFunc(own, func(key, _ string) bool { return !slices.Contains(keys, key) })
		return own
	}
	return pick(object.GetLabels(), ownLabels), pick(object.GetAnnotations(), ownAnnotations)
}

// Annotate sets an annotation, or removes it if value is empty.
func Annotate(object metav1.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	if annotations[key] = value; value == "" {
		delete(annotations, key)
	}
	object.SetAnnotations(annotations)
}

// WithoutBerthKeys returns a copy, which is never nil, without the keys under berth.dev/.
func WithoutBerthKeys(entries map[string]string) map[string]string {
	kept := make(map[string]string, len(entries)+2)
	maps.Copy(kept, entries)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.HasPrefix(key, "berth.dev/") })
	return kept
}
