package v1

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "sigs.k8s.io/json"
)

// UnmarshalJSON does not fail on a spec that the CRD admits and Go cannot hold, such
// as a maxSurge beyond 32 bits. It sets Unreadable instead: an error would fail the
// whole list or watch, and so stop every other app.
func (a *AppService) UnmarshalJSON(data []byte) error {
	type plain AppService
	*a = AppService{}
	if kubejson.UnmarshalCaseSensitivePreserveInts(data, (*plain)(a)) == nil {
		return nil
	}
	var parts struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta          `json:"metadata"`
		Spec            map[string]json.RawMessage `json:"spec"`
		Status          json.RawMessage            `json:"status"`
	}
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(data, &parts); err != nil {
		return err
	}
	*a = AppService{TypeMeta: parts.TypeMeta, ObjectMeta: parts.Metadata}
	if kubejson.UnmarshalCaseSensitivePreserveInts(parts.Status, &a.Status) != nil {
		a.Status = AppServiceStatus{} // The next pass writes another.
	}
	// The other fields are kept, as a delete needs spec.control.
	for _, name := range slices.Sorted(maps.Keys(parts.Spec)) {
		field, _ := json.Marshal(map[string]json.RawMessage{name: parts.Spec[name]}) // It was JSON a moment ago.
		spec := a.Spec.DeepCopy()
		if err := kubejson.UnmarshalCaseSensitivePreserveInts(field, spec); err != nil {
			a.Unreadable = fmt.Sprintf("spec.%s cannot be read: %v", name, err)
			delete(a.Annotations, AnnotationSeal) // What is left may look like the mirror's write.
		} else {
			a.Spec = *spec
		}
	}
	return nil
}
