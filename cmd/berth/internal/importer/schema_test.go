package importer

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// leaves yields the path of every scalar in a type, and a value for it that is
// no default. A step of "0" enters a list.
func leaves(schema reflect.Type, path []string) iter.Seq2[[]string, any] {
	return func(yield func([]string, any) bool) {
		optional := schema.Kind() == reflect.Pointer
		if optional {
			schema = schema.Elem()
		}
		enter := func(schema reflect.Type, steps ...string) { leaves(schema, slices.Concat(path, steps))(yield) }
		switch kind := schema.Kind(); {
		case schema == quantityType:
			yield(path, "7Mi")
		case kind == reflect.String:
			yield(path, "sample")
		case kind == reflect.Bool:
			yield(path, !optional)
		case isScalar(schema):
			yield(path, 7)
		case kind == reflect.Slice:
			enter(schema.Elem(), "0")
		case kind == reflect.Map:
			enter(schema.Elem(), "memory")
		default:
			for field := range schema.Fields() {
				switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
				case name == "":
					enter(field.Type)
				case !isSetByServer(schema, name):
					enter(field.Type, name)
				}
			}
		}
	}
}

func withLeaf(parent any, path []string, leaf any) any {
	if len(path) == 0 {
		return leaf
	}
	if path[0] == "0" {
		items, _ := parent.([]any)
		if len(items) == 0 {
			items = []any{nil}
		}
		items[0] = withLeaf(items[0], path[1:], leaf)
		return items
	}
	fields, _ := parent.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[path[0]] = withLeaf(fields[path[0]], path[1:], leaf)
	return fields
}

func edited(t *testing.T, document string, path []string, leaf any) string {
	var parsed any
	require.NoError(t, yaml.Unmarshal([]byte(document), &parsed))
	data, err := json.Marshal(withLeaf(parsed, path, leaf))
	require.NoError(t, err)
	return string(data)
}

// A field that a later Kubernetes adds is tested here as soon as go.mod has it.
func TestEveryFieldOfAPodIsRenderedAgain(t *testing.T) {
	t.Parallel()
	const container = `image: "web:1", ports: [{containerPort: 80}], env: [{name: A}], volumeMounts: [{name: sample, mountPath: /a}]`
	const base = `{containers: [{name: web, ` + container + `}], volumes: [{name: sample, emptyDir: {}}],
  initContainers: [{name: init, restartPolicy: Always, image: "init:1", env: [{name: A}], volumeMounts: [{name: sample, mountPath: /a}]}]}`
	tested := 0
	for path, leaf := range leaves(reflect.TypeFor[corev1.PodSpec](), nil) {
		name, pod := strings.Join(path, "."), edited(t, base, path, leaf)
		if name == "volumes.0.name" || name == "serviceAccount" {
			continue // The first is "sample" already, and the second is an alias with a test of its own.
		}
		if path[0] == "topologySpreadConstraints" {
			pod = edited(t, pod, []string{path[0], "0", "topologyKey"}, "required")
		}
		result := run(t, Options{}, deployment("web", "", pod[1:len(pod)-1]))
		if len(result.Apps) == 0 {
			// Kubernetes would refuse these too: a protocol or a restartPolicy of "sample", and a port with no number.
			assert.Regexp(t, `protocol$|^initContainers\.0\.(ports|restartPolicy$)`, name, "%v", result.Notes)
			continue
		}
		var want corev1.PodSpec
		require.NoError(t, json.Unmarshal([]byte(pod), &want))
		assert.Empty(t, cmp.Diff(want, renderedPod(t, result.Apps[0], want), cmpopts.EquateEmpty()), name)
		assert.Equal(t, result.Apps[0].GetSpec().GetPodPatch() != nil, notes(result.Notes).has(Patched), "%s: a patch and its note go together", name)
		tested++
	}
	require.Greater(t, tested, 500)
}

func TestEveryOtherFieldChangesTheAppOrGetsANote(t *testing.T) {
	t.Parallel()
	const disk = `, volumes: [{name: data, persistentVolumeClaim: {claimName: web-data}}]`
	service := webService("web", "type: NodePort, ports: [{port: 80, targetPort: 8080}]")
	const target = "scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9"
	// The last document of each is the one under test.
	for _, documents := range [][]string{
		{web},
		{web, service},
		{web, manifest("autoscaling/v1", "HorizontalPodAutoscaler", "web", target)},
		{web, manifest("autoscaling/v2", "HorizontalPodAutoscaler", "web", target+", metrics: ["+cpuMetric+"]")},
		{web, service, ingress("web", "tls: [{hosts: [a.example], secretName: a}], ", "path: /, pathType: Prefix")},
		{deployment("web", "strategy: {type: Recreate}", webPod+disk), claim("web-data", "")},
	} {
		for _, options := range []Options{{}, {Adopt: true}} {
			before, last := run(t, options, documents...), len(documents)-1
			require.Empty(t, before.Notes)
			var header struct{ APIVersion, Kind string }
			require.NoError(t, yaml.Unmarshal([]byte(documents[last]), &header))
			for path, leaf := range leaves(schemas[[2]string{header.APIVersion, header.Kind}], nil) {
				name := strings.Join(path, ".")
				// An object is known by its namespace, and a Deployment is the same in any version.
				if strings.HasPrefix(name, podPath) || name == "metadata.namespace" || name == "spec.scaleTargetRef.apiVersion" {
					continue
				}
				after := run(t, options, append(slices.Clone(documents[:last]), edited(t, documents[last], path, leaf))...)
				assert.True(t, len(after.Notes) > 0 || !proto.Equal(before.Apps[0], after.Apps[0]), "%s: %s was lost in silence", header.Kind, name)
			}
		}
	}
}
