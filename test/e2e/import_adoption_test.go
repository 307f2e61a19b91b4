package e2e

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

// checkAdoption moves running manifests into Berth and out again, twice: first
// as kubectl get shows them, and then from the files, with a new image on the way.
func checkAdoption(s *stack, files []string) {
	s.kubectl(append([]string{"apply"}, fileFlags(files)...)...)
	pods, network := s.rolledOutPods(), s.network()
	requireUndisturbed := func(by string) {
		require.Equal(s.t, pods, s.rolledOutPods(), "%s restarted pods", by)
		require.Equal(s.t, network, s.network(), by)
	}
	adopt := func(stdin string, args ...string) (ids []string) {
		adopted, _ := s.importAndApply(stdin, append(args, "--adopt")...)
		for _, app := range adopted {
			ids = append(ids, names.ID(app.GetName()))
			s.ready(names.ID(app.GetName()))
		}
		requireUndisturbed("adoption")
		return ids
	}
	orphan := func(ids []string) {
		for _, id := range ids {
			s.remove(id, "orphan=true")
		}
		require.Empty(s.t, s.kubectl("get", "deployments,services", "-o", "jsonpath={.items[*].metadata.ownerReferences}"))
		requireUndisturbed("orphaning")
	}

	orphan(adopt(s.kubectl("get", "deploy,svc,hpa,ing,pvc", "-o", "yaml"), "-f", "-"))

	const next = "example.com/next:2"
	ids := adopt("", fileFlags(files)...)
	for _, id := range ids {
		s.patch(id, `{"image": "`+next+`"}`)
	}
	for _, id := range ids {
		s.ready(id)
	}
	rolled := s.rolledOutPods()
	require.Len(s.t, rolled, len(pods))
	for name, images := range rolled {
		require.Contains(s.t, images, next, name)
	}
	pods = rolled
	orphan(ids)
	s.t.Logf("%d apps were adopted with their %d pods, rolled to a new image, and orphaned.", len(ids), len(pods))
}

// rolledOutPods waits for every Deployment of the namespace, and returns each pod's images by its name.
func (s *stack) rolledOutPods() (images map[string][]string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		var deployments appsv1.DeploymentList
		require.NoError(c, kube.List(s.t.Context(), &deployments, client.InNamespace(s.namespace)))
		wanted := 0
		for _, d := range deployments.Items {
			count := *d.Spec.Replicas
			wanted += int(count)
			require.Equal(c, d.Generation, d.Status.ObservedGeneration, d.Name)
			require.Equal(c, []int32{count, count, count}, []int32{d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas}, d.Name)
		}
		var pods corev1.PodList
		require.NoError(c, kube.List(s.t.Context(), &pods, client.InNamespace(s.namespace)))
		images = map[string][]string{}
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil {
				continue
			}
			for _, container := range pod.Spec.Containers {
				images[pod.Name] = append(images[pod.Name], container.Image)
			}
		}
		require.Len(c, images, wanted)
	})
	return images
}

// network describes what clients rely on, and which objects give it to them.
func (s *stack) network() []string {
	const each = `{.kind} {.metadata.name} {.metadata.uid} {.spec.selector} {.spec.clusterIP} {.spec.ports[*].name} {.spec.ports[*].port} {.spec.ports[*].nodePort}`
	return strings.Split(s.kubectl("get", "deployments,services,ingresses,persistentvolumeclaims", "-o", `jsonpath={range .items[*]}`+each+`{"\n"}{end}`), "\n")
}
