package importer

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestAwkwardPodsAreRenderedExactly(t *testing.T) {
	const main = "name: web, image: 'web:1'"
	for name, c := range map[string]struct {
		pod, ports string
		plain      bool
	}{
		"a variable twice": {pod: `containers: [{` + main + `, env: [{name: A, value: a}, {name: B, value: $(A)}, {name: A, value: b}]}]`},
		"one variable from a file": {
			pod: `containers: [{` + main + `, env: [{name: A}, {name: B, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}, {name: C}]}]`,
		},
		"a port twice": {
			pod:   `containers: [{` + main + `, ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80}]}]`,
			ports: `{port: 80, targetPort: b}`,
		},
		"a host port":          {pod: `containers: [{` + main + `, ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81}]}]`, ports: `{port: 81}`},
		"an undeclared target": {pod: `containers: [{` + main + `}]`, ports: `{port: 80}`},
		"an undeclared protocol": {
			pod:   `containers: [{` + main + `, ports: [{containerPort: 53}]}]`,
			ports: `{name: a, port: 53}, {name: b, port: 53, protocol: UDP}`,
		},
		"one number for two protocols": {
			pod:   `containers: [{` + main + `, ports: [{containerPort: 53}, {containerPort: 80}, {containerPort: 53, protocol: UDP}]}]`,
			ports: `{name: a, port: 53}, {name: b, port: 53, protocol: UDP}`, plain: true,
		},
		"a port in two containers": {pod: `containers: [{` + main + `, ports: [{containerPort: 80}]}, {name: b, image: b, ports: [{containerPort: 80}]}]`},
		"a target in an init container": {
			pod:   `containers: [{` + main + `}], initContainers: [{name: b, image: b, restartPolicy: Always, ports: [{name: b, containerPort: 81}]}]`,
			ports: `{port: 80, targetPort: b}`,
		},
		"the main container between others": {pod: `containers: [{name: a, image: a}, {` + main + `, tty: true}, {name: b, image: b, tty: true}]`},
		"a patch of the last container":     {pod: `containers: [{` + main + `}, {name: a, image: a}, {name: b, image: b, tty: true}]`},
		"a sidecar with a plain spec":       {pod: `containers: [{` + main + `}, {name: a, image: a, ports: [{containerPort: 81}]}]`, plain: true},
		"volumes of both sorts": {pod: `volumes: [{name: a, hostPath: {path: /a}}, {name: b, emptyDir: {}}, {name: c, nfs: {server: s, path: /}}],
  containers: [{` + main + `, volumeMounts: [{name: c, mountPath: /c}, {name: b, mountPath: /b}, {name: a, mountPath: /a}]}]`},
		"a pull secret with no name": {pod: `imagePullSecrets: [{name: ""}], containers: [{` + main + `}]`},
		"empty blocks":               {pod: `containers: [{` + main + `, securityContext: {}, resources: {}, args: [], env: }], nodeSelector: {}`, plain: true},
	} {
		t.Run(name, func(t *testing.T) {
			documents := []string{deployment("web", "", c.pod)}
			if c.ports != "" {
				documents = append(documents, webService("web", "ports: ["+c.ports+"]"))
			}
			result := run(t, Options{}, documents...)
			require.Len(t, result.Apps, 1, "%v", result.Notes)
			var want corev1.PodSpec
			require.NoError(t, yaml.UnmarshalStrict([]byte("{"+c.pod+"}"), &want))
			require.Empty(t, cmp.Diff(want, renderedPod(t, result.Apps[0], want), cmpopts.EquateEmpty()))
			require.Equal(t, c.plain, result.Apps[0].GetSpec().GetPodPatch() == nil)
			require.False(t, notes(result.Notes).has(Stays), "%v", result.Notes)
		})
	}
}

func TestAPatchThatMustReorderPortsSaysSo(t *testing.T) {
	const ports = "{containerPort: 53}, {containerPort: 80, hostPort: 80}, {containerPort: 53, protocol: UDP}"
	result := run(t, Options{}, deployment("web", "", "containers: [{name: web, image: web, ports: ["+ports+"]}]"))
	require.EqualValues(t, 80, renderedPod(t, result.Apps[0], corev1.PodSpec{}).Containers[0].Ports[2].ContainerPort)
	require.Contains(t, fates(result), "changed: Deployment web: spec.template.spec.containers[0].ports")
}

func TestTheOldSpellingOfTheServiceAccountIsRead(t *testing.T) {
	result := run(t, Options{}, deployment("web", "", "serviceAccount: shop, "+webPod))
	require.Equal(t, "shop", result.Apps[0].GetSpec().GetServiceAccountName())
	require.Empty(t, result.Notes)
}

func TestOnlyThePullPolicyThatKubernetesWouldChooseIsLeftOut(t *testing.T) {
	const digest = "@sha256:0000000000000000000000000000000000000000000000000000000000000000"
	for image, want := range map[string]string{
		"web": "", "web:latest": "", "localhost:5000/web": "", "web:latest" + digest: "",
		"web:1": "Always", "web" + digest: "Always",
	} {
		result := run(t, Options{}, deployment("web", "", "containers: [{name: web, imagePullPolicy: Always, image: '"+image+"'}]"))
		require.Equal(t, want, result.Apps[0].GetSpec().GetImagePullPolicy(), image)
	}
}
