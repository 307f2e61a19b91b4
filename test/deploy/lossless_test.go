package deploy

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit/specgen"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/reconcilertest"
)

// store creates an app as the mirror would, and gives it a status as the operator would.
func (s *site) store(app *berthv1.AppService) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(app)
	require.NoError(s.t, err)
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(berthv1.GroupVersion.WithKind(berthv1.Kind))
	require.NoError(s.t, s.kube.Create(s.t.Context(), object))
	status := berthv1.AppServiceStatus{ObservedGeneration: 1, IntentUID: "uid", Children: []berthv1.Child{{Kind: "Deployment", Name: app.Name}}}
	status.Declare(berthv1.Ready, nil)
	object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	require.NoError(s.t, err)
	require.NoError(s.t, s.kube.Status().Update(s.t.Context(), object))
}

// requireNothingLost writes an app through v1alpha1 as each kind of client does.
func (s *site) requireNothingLost(name string) {
	want := s.read(v1, name)
	requireStored := func() {
		s.t.Helper()
		got := s.read(v1, name)
		for _, part := range []string{"spec", "status"} {
			require.Equal(s.t, want.Object[part], got.Object[part])
		}
		require.Equal(s.t, want.GetAnnotations(), got.GetAnnotations())
		require.Equal(s.t, want.GetLabels(), got.GetLabels())
		require.Equal(s.t, want.GetGeneration(), got.GetGeneration())
	}
	expect := func(field string, value any) {
		require.NoError(s.t, unstructured.SetNestedField(want.Object, value, "spec", field))
		want.SetGeneration(want.GetGeneration() + 1)
	}
	spec := as[berthv1.AppService](s.t, want).Spec
	small, shown := s.read(alpha, name), map[string]any{"image": spec.Image}
	if spec.Replicas != nil && *spec.Replicas >= 2 {
		shown["replicas"] = int64(*spec.Replicas)
	}
	require.Equal(s.t, shown, small.Object["spec"])
	require.Subset(s.t, small.Object["status"], map[string]any{"state": "READY"})

	// One sends back what it read.
	require.NoError(s.t, s.kube.Update(s.t.Context(), small))
	requireStored()
	require.True(s.t, as[berthv1.AppService](s.t, s.read(v1, name)).Sealed())

	// One has types that know only the image and the replicas.
	delete(small.Object, "status")
	require.NoError(s.t, unstructured.SetNestedField(small.Object, "changed:1", "spec", "image"))
	require.NoError(s.t, s.kube.Update(s.t.Context(), small))
	expect("image", "changed:1")
	requireStored()

	// One applies a manifest.
	err := s.apply("old", alpha, name, `{image: "changed:1", replicas: 77}`, client.ForceOwnership)
	if len(spec.Storage) > 0 {
		require.ErrorContains(s.t, err, "storage serves one pod")
	} else {
		require.NoError(s.t, err)
		expect("replicas", int64(77))
	}
	requireStored()
}

func randomSpecsLoseNothing(s *site) {
	generator, kinds, count := specgen.New(s.t), map[string]bool{}, 0
	// Each new field of the spec changes what is drawn, so it goes on until it has met every kind of scale.
	for ; count < 60 || len(kinds) < 5 && count < 300; count++ {
		app, err := reconcilertest.Mirror(&pb.Intent{Namespace: "default", AppService: generator.App()})
		require.NoError(s.t, err)
		app.Name = fmt.Sprint("random-", count)
		s.store(app)
		s.requireNothingLost(app.Name)
		switch spec := app.Spec; {
		case spec.Autoscaling != nil:
			kinds["autoscaled"] = true
		case len(spec.Storage) > 0:
			kinds["with storage"] = true
		case spec.Replicas == nil:
			kinds["replicas unset"] = true
		default:
			kinds[fmt.Sprint("replicas shown: ", *spec.Replicas >= 2)] = true
		}
	}
	require.Len(s.t, kinds, 5, "the specs miss a kind of scale: %v", kinds)
	require.Equal(s.t, count, strings.Count(s.kubectl("get", "appservices.v1alpha1.berth.dev"), "random-"))
}

// Neither a spec nor annotations of this size would leave room in an annotation, even compressed.
func theLargestAppLosesNothing(s *site) {
	noise := func(size int) string {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(rand.Text())
		}
		return text.String()[:size]
	}
	app := new(berthv1.AppService)
	app.Namespace, app.Name = "default", "largest"
	app.Spec.Image, app.Spec.Files = "nginx", []berthv1.File{{Path: "/noise", Content: noise(256 << 10)}}
	app.Seal("etag", time.Now())
	room := 256<<10 - len("noise")
	for key, value := range app.Annotations {
		room -= len(key) + len(value)
	}
	app.Annotations["noise"] = noise(room)
	s.store(app)
	s.requireNothingLost(app.Name)
}
