// Package secrets holds the pure rules about secrets: what values they may have, which
// apps use them, which versions an app runs with, and when a rotation is over.
// No error of this package repeats a value.
package secrets

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// The limits of one secret. Its size counts keys and values.
const (
	MaxKeys  = 256
	MaxBytes = 256 << 10
)

// The types of secret, and the keys that they need.
const (
	TypeOpaque   = "Opaque"
	TypeTLS      = "kubernetes.io/tls"
	TypeRegistry = "kubernetes.io/dockerconfigjson"

	KeyCertificate = "tls.crt"
	KeyPrivateKey  = "tls.key"
	KeyRegistry    = ".dockerconfigjson"
)

// Values is the content of one version.
type Values struct {
	Type string
	Data map[string][]byte
}

// Keys returns the keys in order.
func (v Values) Keys() []string { return slices.Sorted(maps.Keys(v.Data)) }

// Equal reports whether two versions have the same content.
func (v Values) Equal(other Values) bool {
	return v.Type == other.Type && maps.EqualFunc(v.Data, other.Data, bytes.Equal)
}

// Replace returns the values that a body asks for. stored is nil for a new secret.
func Replace(stored, body *pb.Secret) (Values, error) {
	values := Values{Type: cmp.Or(body.GetType(), stored.GetType(), TypeOpaque), Data: map[string][]byte{}}
	maps.Copy(values.Data, body.GetBinaryData())
	var v spec.Violations
	for key, text := range body.GetData() {
		if _, twice := values.Data[key]; twice {
			v.Addf(spec.Path("data").Key(key), "is also in binaryData; keep one")
		}
		values.Data[key] = []byte(text)
	}
	if err := v.Err(); err != nil {
		return Values{}, err
	}
	return values, values.Check()
}

// Patch returns the values that result from a patch. A key is the same key whether it
// came as text or as bytes, so either map can replace or remove it.
func Patch(present Values, patch *pb.Secret, paths []string) (Values, error) {
	if err := spec.Validate(patch); err != nil {
		return Values{}, err
	}
	// Both maps start with every key, so that a key which either of them loses is known to be removed.
	both := &pb.Secret{Type: present.Type, Data: map[string]string{}, BinaryData: present.Data}
	const unchanged = "\x00" // No text value can be this.
	for key := range present.Data {
		both.Data[key] = unchanged
	}
	merged, err := spec.Merge(both, patch, paths)
	if err != nil {
		return Values{}, err
	}
	for key := range present.Data {
		_, setAsBytes := patch.GetBinaryData()[key]
		if merged.GetData()[key] == unchanged {
			delete(merged.Data, key)
		} else if !setAsBytes {
			delete(merged.BinaryData, key)
		}
	}
	return Replace(&pb.Secret{Type: present.Type}, merged)
}

// Check refuses values that are over a limit, or that their type cannot have.
func (v Values) Check() error {
	size := 0
	for key, value := range v.Data {
		size += len(key) + len(value)
	}
	switch {
	case len(v.Data) == 0:
		return spec.Invalid("data", "must have at least one key; to remove them all, delete the secret")
	case len(v.Data) > MaxKeys:
		return fmt.Errorf("%w: %w", spec.ErrTooLarge, spec.Invalid("data", "has %d keys, and may have %d; split the secret", len(v.Data), MaxKeys))
	case size > MaxBytes:
		return fmt.Errorf("%w: %w", spec.ErrTooLarge, spec.Invalid("data", "must be at most 256 KiB with its keys; split the secret"))
	}
	switch v.Type {
	case TypeOpaque:
		return nil
	case TypeTLS:
		return v.checkCertificate()
	case TypeRegistry:
		return v.checkRegistry()
	default:
		return spec.Invalid("type", "must be %s, %s or %s", TypeOpaque, TypeTLS, TypeRegistry)
	}
}

// checkCertificate spares users a pair that an Ingress controller would ignore in silence.
// The parser's error is left out, as it can quote the input.
func (v Values) checkCertificate() error {
	if _, err := tls.X509KeyPair(v.Data[KeyCertificate], v.Data[KeyPrivateKey]); err != nil {
		return spec.Invalid("data", "must have a PEM certificate in %s, and its unencrypted private key in %s", KeyCertificate, KeyPrivateKey)
	}
	return nil
}

func (v Values) checkRegistry() error {
	var config struct {
		Auths map[string]json.RawMessage `json:"auths"`
	}
	if json.Unmarshal(v.Data[KeyRegistry], &config) != nil || len(config.Auths) == 0 {
		return spec.Invalid(string(spec.Path("data").Key(KeyRegistry)), "must be a Docker config.json with at least one registry in auths")
	}
	return nil
}
