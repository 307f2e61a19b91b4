package cluster_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestMissingConfigHoldsAPodUntilItAppears(t *testing.T) {
	t.Parallel()
	const (
		bystander = `{name: bystander, image: app}`
		mounting  = `containers: [{name: app, image: app, volumeMounts: [{name: v, mountPath: /v}]}, ` + bystander + `], `

		up, creating, initializing = "ready", "ContainerCreating", "PodInitializing"
		configError                = "CreateContainerConfigError: "
	)
	using := func(fields string) string {
		return `containers: [{name: app, image: app, ` + fields + `}, ` + bystander + `]`
	}
	variable := func(source string) string { return using(`env: [{name: V, valueFrom: {` + source + `}}]`) }

	// A Secret and a ConfigMap named "empty" are there from the start, and those named "late" are not.
	for name, test := range map[string]struct {
		spec string
		want []string
	}{
		"secret":         {variable(`secretKeyRef: {name: late, key: k}`), []string{configError + `secret "late" not found`, up}},
		"secret key":     {variable(`secretKeyRef: {name: empty, key: k}`), []string{configError + "couldn't find key k in Secret NS/empty", up}},
		"config map key": {variable(`configMapKeyRef: {name: empty, key: k}`), []string{configError + "couldn't find key k in ConfigMap NS/empty", up}},
		"all of a map":   {using(`envFrom: [{configMapRef: {name: late}}]`), []string{configError + `configmap "late" not found`, up}},
		"init container": {
			`initContainers: [{name: setup, image: app, envFrom: [{secretRef: {name: late}}]}], containers: [` + bystander + `]`,
			[]string{configError + `secret "late" not found`, initializing},
		},
		"volume":           {mounting + `volumes: [{name: v, secret: {secretName: late}}]`, []string{creating, creating}},
		"volume key":       {mounting + `volumes: [{name: v, configMap: {name: empty, items: [{key: k, path: k}]}}]`, []string{creating, creating}},
		"projected volume": {mounting + `volumes: [{name: v, projected: {sources: [{secret: {name: late}}]}}]`, []string{creating, creating}},
		"volume and init container": {
			mounting + `initContainers: [{name: setup, image: app}], volumes: [{name: v, configMap: {name: late}}]`,
			[]string{initializing, initializing, initializing},
		},
		"optional variable": {variable(`secretKeyRef: {name: late, key: k, optional: true}`), []string{up, up}},
		"optional volume":   {mounting + `volumes: [{name: v, secret: {secretName: late, optional: true}}]`, []string{up, up}},
		"unmounted volume":  {`containers: [` + bystander + `], volumes: [{name: v, secret: {secretName: late}}]`, []string{up}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := newNamespace(t)
			createConfig(t, namespace, "empty", nil)
			pod := runPod(t, client, namespace, podWith(t, test.spec))

			var got []string
			for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				summary := summarize(status)
				if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" {
					summary += ": " + strings.ReplaceAll(waiting.Message, namespace, "NS")
				}
				got = append(got, summary)
			}
			require.Equal(t, test.want, got)
			require.Equal(t, test.want[0] != up, pod.Status.Phase == corev1.PodPending)

			deleteConfig(t, namespace, "empty")
			createConfig(t, namespace, "empty", map[string]string{"k": "v"})
			createConfig(t, namespace, "late", map[string]string{"k": "v"})
			eventually(t, func(c *assert.CollectT) {
				pod, err := client.CoreV1().Pods(namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
				require.NoError(c, err)
				require.True(c, isReady(pod))
				require.NotEmpty(c, pod.Status.PodIP)
			})
		})
	}
}

func TestAStartedPodOutlivesItsConfig(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	createConfig(t, namespace, "brief", nil)
	pod := runPod(t, client, namespace, podWith(t, `
		containers: [{name: app, image: app, envFrom: [{secretRef: {name: brief}}], volumeMounts: [{name: v, mountPath: /v}]}],
		volumes: [{name: v, configMap: {name: brief}}]`))
	require.True(t, isReady(pod))
	deleteConfig(t, namespace, "brief")

	// A new generation shows when the kubelet has looked at the pod again.
	pods := client.CoreV1().Pods(namespace)
	pod.Spec.ActiveDeadlineSeconds = new(int64(3600))
	changed, err := pods.Update(t.Context(), pod, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.Greater(t, changed.Generation, pod.Status.ObservedGeneration)
	eventually(t, func(c *assert.CollectT) {
		pod, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		require.NoError(c, err)
		require.Equal(c, changed.Generation, pod.Status.ObservedGeneration)
		require.True(c, isReady(pod))
	})
}

// podWith takes the fields of a pod's spec in YAML's flow style.
func podWith(t *testing.T, fields string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &pod.Spec))
	return pod
}

// createConfig creates both a Secret and a ConfigMap.
func createConfig(t *testing.T, namespace, name string, data map[string]string) {
	t.Helper()
	meta := metav1.ObjectMeta{Name: name}
	_, err := client.CoreV1().Secrets(namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: meta, StringData: data}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = client.CoreV1().ConfigMaps(namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{})
	require.NoError(t, err)
}

func deleteConfig(t *testing.T, namespace, name string) {
	t.Helper()
	require.NoError(t, client.CoreV1().Secrets(namespace).Delete(t.Context(), name, metav1.DeleteOptions{}))
	require.NoError(t, client.CoreV1().ConfigMaps(namespace).Delete(t.Context(), name, metav1.DeleteOptions{}))
}
