package render_test

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/render"
)

var update = flag.Bool("update", false, "rewrite the .rendered.yaml files in testdata/render")

const renderedSuffix = ".rendered.yaml"

// examples returns the paths of the apps in testdata/render.
func examples(t *testing.T) []string {
	paths, err := filepath.Glob("testdata/render/*.yaml")
	require.NoError(t, err)
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, renderedSuffix) })
	require.NotEmpty(t, paths)
	return paths
}

func TestRenderMatchesTheGoldenFiles(t *testing.T) {
	for _, path := range examples(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			got := "# What " + filepath.Base(path) + " renders to. Rewrite it with: go test ./reconciler/internal/render -run Golden -update\n" +
				renderManifests(t, readApp(t, path))
			golden := strings.TrimSuffix(path, ".yaml") + renderedSuffix
			if *update {
				require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			require.Equal(t, string(want), got, "if the change is meant, run again with -update")
		})
	}
}

func readApp(t *testing.T, path string) *berthv1.AppService {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	app := new(berthv1.AppService)
	type strict berthv1.AppService // Its own UnmarshalJSON would let a typo pass.
	require.NoError(t, yaml.UnmarshalStrict(data, (*strict)(app)))
	return app
}

func renderManifests(t *testing.T, app *berthv1.AppService) string {
	kinds := runtime.NewScheme()
	require.NoError(t, errors.Join(scheme.AddToScheme(kinds), gatewayv1.Install(kinds)))
	objects, err := render.Objects(app)
	require.NoError(t, err)
	render.DefaultOptions(app).AddTo(app, objects...)
	var manifests []string
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, kinds)
		require.NoError(t, err)
		object.GetObjectKind().SetGroupVersionKind(kind)
		manifests = append(manifests, toYAML(t, object))
	}
	return strings.Join(manifests, "---\n")
}

// podTemplate returns nil if the app cannot be rendered.
func podTemplate(app *berthv1.AppService, options render.PodOptions) *corev1.PodTemplateSpec {
	objects, _ := render.Objects(app)
	options.AddTo(app, objects...)
	for _, object := range objects {
		if deployment, ok := object.(*appsv1.Deployment); ok {
			return &deployment.Spec.Template
		}
	}
	return nil
}

// toYAML leaves out what Go's types always write and the API server ignores.
func toYAML(t *testing.T, object any) string {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	require.NoError(t, err)
	delete(fields, "status")
	dropNoise(fields)
	data, err := yaml.Marshal(fields)
	require.NoError(t, err)
	return string(data)
}

func dropNoise(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			dropNoise(item)
		}
	case map[string]any:
		maps.DeleteFunc(node, func(key string, value any) bool {
			dropNoise(value)
			// Other empty objects, such as an emptyDir, mean something.
			return value == nil || key == "resources" && reflect.DeepEqual(value, map[string]any{})
		})
	}
}
