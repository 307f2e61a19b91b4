package importer

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit/poddefaults"
	"berth.dev/berth/internal/yamltree"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/reconcilertest"
)

// run imports documents, each from a file that is named by its number.
func run(t *testing.T, options Options, documents ...string) Result {
	t.Helper()
	var sources []Source
	for i, document := range documents {
		for root, err := range yamltree.Read(strings.NewReader(document)) {
			require.Nil(t, err, document)
			sources = append(sources, Source{File: fmt.Sprint(i), Node: root})
		}
	}
	return Import(sources, options)
}

func manifest(apiVersion, kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", apiVersion, kind, name, spec)
}

// deployment has the labels app: shop and part: NAME, and selects by the second.
func deployment(name, spec, pod string) string {
	return manifest("apps/v1", "Deployment", name, fmt.Sprintf(
		"selector: {matchLabels: {part: %[1]s}}, template: {metadata: {labels: {app: shop, part: %[1]s}}, spec: {%s}}, %s", name, pod, spec))
}

const webPod = "containers: [{name: web, image: 'web:1', ports: [{name: http, containerPort: 8080}]}]"

var web = deployment("web", "", webPod)

func webService(name, spec string) string {
	return manifest("v1", "Service", name, "selector: {part: web}, "+spec)
}

// fates lists the notes without their places and advice.
func fates(result Result) (lines []string) {
	for _, note := range result.Notes {
		lines = append(lines, joinParts(string(note.Fate), note.Subject()))
	}
	return lines
}

// specField returns a field of an app's spec as JSON.
func specField(t *testing.T, app *pb.AppService, name string) string {
	data, err := protojson.Marshal(app.GetSpec())
	require.NoError(t, err)
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(data, &fields))
	if fields[name] == nil {
		return "null"
	}
	return string(fields[name])
}

// renderedPod is what the reconciler makes of an app, without the defaults that it adds to a manifest's pod.
func renderedPod(t *testing.T, app *pb.AppService, manifest corev1.PodSpec) corev1.PodSpec {
	t.Helper()
	resource := new(berthv1.AppService)
	resource.Name = app.GetName()
	data, err := protojson.Marshal(app.GetSpec())
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &resource.Spec))
	objects, err := reconcilertest.Render(resource)
	require.NoError(t, err)
	for _, object := range objects {
		if deployment, ok := object.(*appsv1.Deployment); ok {
			return poddefaults.Remove(deployment.Spec.Template.Spec, manifest)
		}
	}
	require.FailNow(t, "no Deployment was rendered")
	return corev1.PodSpec{}
}
