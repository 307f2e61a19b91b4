package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/test/harness"
)

const plainResource = `
apiVersion: berth.dev/v1
kind: AppService
metadata: {name: web}
spec:
  image: nginx:1.27
  ports: [{containerPort: 80}]
`

func TestTheOperatorAloneServesKubectl(t *testing.T) {
	s := newNamespace(t)
	kubeconfig := harness.File(t, string(controlPlane.Kubeconfig()))
	install := exec.CommandContext(t.Context(), "make", "-C", "../..", "install")
	install.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "HOME="+t.TempDir(), "PATH="+workDir+string(os.PathListSeparator)+os.Getenv("PATH"))
	output, err := install.CombinedOutput()
	require.NoError(t, err, "%s", output)
	harness.Start(t, program("berthd"), "reconciler", "--kubeconfig", kubeconfig, "--namespaces", s.namespace, "--lease-namespace", s.namespace)

	s.kubectlApply(plainResource)
	s.kubectl("wait", "--for=condition=Ready", "appservice/web", "--timeout=80s")
	require.Regexp(t, `NAME +STATE +READY +DESIRED +IMAGE +PROBLEM +AGE\nweb +READY +2 +2 +nginx:1.27`, s.kubectl("get", "appservices"))

	s.kubectl("scale", "appservice", "web", "--replicas=3")
	s.kubectl("wait", "--for=condition=Ready", "appservice/web", "--timeout=80s")
	s.requireRunning("web", "nginx:1.27", 3)
	require.Equal(t, "3 berth.dev/app=web", s.kubectl("get", "appservice", "web", "--subresource=scale", "-o", "jsonpath={.status.replicas} {.status.selector}"))

	s.kubectl("patch", "appservice", "web", "--type=merge", "-p", `{"spec": {"ports": null}}`)
	absent[corev1.Service](s, "web")

	// The CRD cannot check everything, so the status has to.
	s.kubectl("patch", "appservice", "web", "--type=merge", "-p", `{"spec": {"livenessProbe": {"periodSeconds": 1}}}`)
	s.kubectl("wait", "--for=jsonpath={.status.problems[0].reason}=INVALID_SPEC", "appservice/web", "--timeout=80s")

	s.kubectl("delete", "appservice", "web")
	absent[appsv1.Deployment](s, "web")
}

func TestTheCRDRefusesWhatCouldNeverRun(t *testing.T) {
	s := newNamespace(t)
	for manifest, complaint := range map[string]string{
		`metadata: {name: 1web}, spec: {image: a}`:              "starting with a letter",
		`metadata: {name: web}, spec: {}`:                       "spec.image",
		`metadata: {name: web}, spec: {image: a, replicas: -1}`: "spec.replicas",
		`metadata: {name: web}, spec: {image: a, replcas: 1}`:   "spec.replcas",
	} {
		output, err := s.tryKubectl("create", "-f", harness.File(t, "---\n{apiVersion: berth.dev/v1, kind: AppService, "+manifest+"}"))
		assert.Error(t, err, manifest)
		assert.Contains(t, output, complaint)
	}
}
