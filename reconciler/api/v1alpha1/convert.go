// Package v1alpha1 converts AppServices to and from their small form, whose spec
// has only an image and replicas of at least 2. Its schema is in deploy/chart/files.
//
// Whatever else v1 holds travels in status.v1. The API server carries the stored
// status through every write, so no client can drop it or slip a change past v1's
// validation. An annotation could suffer both, and is too small for a large spec.
//
// The conversion moves JSON and not v1's Go types, which would respell quantities,
// and drop the new fields of a CRD that is upgraded before the webhook is.
package v1alpha1

import (
	"encoding/json"
	"fmt"
	"maps"
)

// APIVersion is the apiVersion of the small form.
const APIVersion = "berth.dev/v1alpha1"

const (
	storedAPIVersion = "berth.dev/v1"
	minReplicas      = 2
)

type fields map[string]json.RawMessage

type object[Status any] struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Metadata   json.RawMessage `json:"metadata,omitempty"`
	Spec       fields          `json:"spec,omitzero"`
	Status     Status          `json:"status,omitzero"`
}

// status shows a few of v1's fields. Only V1 is read back.
type status struct {
	State              json.RawMessage `json:"state,omitempty"`
	ObservedGeneration json.RawMessage `json:"observedGeneration,omitempty"`
	Replicas           json.RawMessage `json:"replicas,omitempty"`
	Conditions         json.RawMessage `json:"conditions,omitempty"`
	// HasStorage lets the schema refuse replicas where v1 would.
	HasStorage bool `json:"hasStorage,omitempty"`
	V1         struct {
		Spec   fields `json:"spec,omitzero"`
		Status fields `json:"status,omitzero"`
	} `json:"v1"`
}

// FromV1 returns the small form of a v1 AppService. Fewer than 2 replicas are not shown.
func FromV1(data []byte) ([]byte, error) {
	var full object[fields]
	var scale struct {
		Spec struct {
			Replicas int64             `json:"replicas"`
			Storage  []json.RawMessage `json:"storage"`
		} `json:"spec"`
	}
	for _, into := range []any{&full, &scale} {
		if err := json.Unmarshal(data, into); err != nil {
			return nil, fmt.Errorf("read a v1 AppService: %w", err)
		}
	}
	small := object[status]{APIVersion: APIVersion, Kind: full.Kind, Metadata: full.Metadata, Spec: fields{}, Status: status{
		State:              full.Status["state"],
		ObservedGeneration: full.Status["observedGeneration"],
		Replicas:           full.Status["replicas"],
		Conditions:         full.Status["conditions"],
		HasStorage:         len(scale.Spec.Storage) > 0,
	}}
	move("image", full.Spec, small.Spec)
	if scale.Spec.Replicas >= minReplicas {
		move("replicas", full.Spec, small.Spec)
	}
	small.Status.V1.Spec, small.Status.V1.Status = full.Spec, full.Status
	return json.Marshal(small)
}

// ToV1 returns the v1 AppService that a small one stands for.
func ToV1(data []byte) ([]byte, error) {
	var small object[status]
	if err := json.Unmarshal(data, &small); err != nil {
		return nil, fmt.Errorf("read a v1alpha1 AppService: %w", err)
	}
	full := object[fields]{APIVersion: storedAPIVersion, Kind: small.Kind, Metadata: small.Metadata, Spec: fields{}, Status: small.Status.V1.Status}
	maps.Copy(full.Spec, small.Status.V1.Spec)
	move("image", small.Spec, full.Spec)
	move("replicas", small.Spec, full.Spec)
	return json.Marshal(full)
}

func move(name string, from, to fields) {
	if value, ok := from[name]; ok {
		to[name] = value
		delete(from, name)
	}
}
