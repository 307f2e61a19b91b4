package v1

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "sigs.k8s.io/json"

	"berth.dev/berth/internal/quantity"
)

// UnmarshalJSON does not fail on a spec that the CRD admits and Go cannot hold, such
// as a maxSurge beyond 32 bits, or a quantity that would take hours to parse. It sets
// Unreadable instead: an error would fail the whole list or watch, and so stop every other app.
func (a *AppService) UnmarshalJSON(data []byte) error {
	type plain AppService
	*a = AppService{}
	if checkQuantities(data) == nil && kubejson.UnmarshalCaseSensitivePreserveInts(data, (*plain)(a)) == nil {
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
		err := checkQuantities(field)
		if err == nil {
			err = kubejson.UnmarshalCaseSensitivePreserveInts(field, spec)
		}
		if err != nil {
			a.Unreadable = fmt.Sprintf("spec.%s cannot be read: %v", name, err)
			delete(a.Annotations, AnnotationSeal) // What is left may look like the mirror's write.
		} else {
			a.Spec = *spec
		}
	}
	return nil
}

// hasLongNumber spares most objects a second decoding. The CRD's schema allows no
// spaces around a quantity, but says nothing of what is in a podPatch.
var hasLongNumber = regexp.MustCompile(`"[-+]?([0-9.]*[eE][-+]?[0-9]{4}|[0-9.]{100})|"podPatch"`)

// checkQuantities comes before anything parses one, in the spec's own fields or in its podPatch.
func checkQuantities(data []byte) error {
	var document any
	if !hasLongNumber.Match(data) || json.Unmarshal(data, &document) != nil {
		return nil
	}
	if path := quantity.FindCostly(document); path != "" {
		return fmt.Errorf("%s is not a usable amount; write one such as 500m or 2Gi", strings.TrimPrefix(path, "."))
	}
	return nil
}
