package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
)

func TestTextStaysAsTyped(t *testing.T) {
	for _, text := range []string{"8080", "no", "True", "1.10", "010", "0x1F", "1e3", "1_000", "12:30", "2030-01-02", ".inf", "12345678901234567890123"} {
		documents := mustRead(t, "name: web\nspec:\n  image: x\n  env:\n  - name: A\n    value: "+text+"\n  podPatch:\n    tolerations:\n    - value: "+text)
		spec := documents[0].App().GetSpec()
		assert.Equal(t, text, spec.GetEnv()[0].GetValue())
		assert.Equal(t, []any{map[string]any{"value": text}}, spec.GetPodPatch().AsMap()["tolerations"])
	}
}

func TestAnchorsMergesAndNulls(t *testing.T) {
	documents := mustRead(t, `
- name: a
  labels: &labels {team: shop}
  spec: &spec
    image: x
    replicas: 0
    ports: [{containerPort: 80, expose: no}]
- name: b
  labels: *labels
  annotations:
  spec:
    image: y
    <<: [*spec, {replicas: 9, args: [z]}]
    env: ~
    resources:
`)
	assert.JSONEq(t, `{"labels": {"team": "shop"}, "spec": {
		"image": "y", "replicas": 0, "args": ["z"], "ports": [{"containerPort": 80, "expose": false}]}}`,
		protojson.Format(documents[1].App()))
}

func TestFreeFormKeepsTypesAndNulls(t *testing.T) {
	objects, faults := ReadObjects([]string{"-"}, strings.NewReader(`{a: 1, b: "1", c: true, d: ~, e: [{defaultMode: 0644}], f: 2030-01-02}`))
	require.Empty(t, faults)
	var p parser
	value := p.freeForm(objects[0].Node, "", "")
	assert.Empty(t, p.faults)
	assert.JSONEq(t, `{"a": 1, "b": "1", "c": true, "d": null, "e": [{"defaultMode": 420}], "f": "2030-01-02"}`, protojson.Format(value))
}
