package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func TestContainersOfOnePod(t *testing.T) {
	const probe = `"readinessProbe": {"tcpSocket": {"port": 80}}`
	checkSpecs(t, map[string]string{
		`"containerName": "a", "sidecars": [{"name": "a", "image": "a"}]`:                                               "spec.sidecars[0].name",
		`"initContainers": [{"name": "a", "image": "a"}], "sidecars": [{"name": "a", "image": "a"}]`:                    "spec.sidecars[0].name",
		`"initContainers": [{"name": "a", "image": "a", ` + probe + `}]`:                                                "spec.initContainers[0]",
		`"initContainers": [{"name": "a", "image": "a", "restartPolicy": "Always", ` + probe + `}]`:                     "",
		`"sidecars": [{"name": "a", "image": "a", "restartPolicy": "Always"}]`:                                          "spec.sidecars[0].restartPolicy",
		`"ports": [{"containerPort": 80}], "sidecars": [{"name": "a", "image": "a", "ports": [{"containerPort": 80}]}]`: "spec.sidecars[0].ports[0].containerPort",
		`"lifecycle": {"preStop": {"sleep": {"seconds": 31}}}`:                                                          "spec.lifecycle.preStop.sleep.seconds",
		`"lifecycle": {"preStop": {"sleep": {"seconds": 31}}}, "terminationGracePeriodSeconds": 31`:                     "",
	})
}

func TestTheIDNamesTheMainContainer(t *testing.T) {
	app := testkit.App(t, `{"spec": {"image": "a", "sidecars": [{"name": "proxy", "image": "a"}]}}`)
	require.NoError(t, spec.CheckID("web", app.GetSpec()))
	require.Equal(t, []string{"spec.sidecars[0].name"}, blamed(t, spec.CheckID("proxy", app.GetSpec())))
	app.Spec.ContainerName = "main"
	require.NoError(t, spec.CheckID("proxy", app.GetSpec()))
}

func TestVolumesAndMounts(t *testing.T) {
	const disk = `"storage": [{"name": "data", "size": "1Gi", "mountPath": "/data"}], `
	checkSpecs(t, map[string]string{
		`"volumeMounts": [{"name": "data", "mountPath": "/a"}]`:            "spec.volumeMounts[0].name",
		disk + `"volumeMounts": [{"name": "data", "mountPath": "/a"}]`:     "",
		disk + `"volumeMounts": [{"name": "data", "mountPath": "/data/"}]`: "spec.volumeMounts[0].mountPath",
		disk + `"volumes": [{"name": "data", "emptyDir": {}}]`:             "spec.storage[0].name",
		disk + `"files": [{"path": "/data"}]`:                              "spec.files[0].path",
		`"files": [{"path": "/a/b"}, {"path": "/a"}, {"path": "/ab"}]`:     "spec.files[0].path",
		`"volumes": [{"name": "berth-files", "emptyDir": {}}]`:             "spec.volumes[0].name",
		`"volumes": [{"name": "a", "emptyDir": {"sizeLimit": "1GB"}}]`:     "spec.volumes[0].emptyDir.sizeLimit",
	})
}

func TestVariablesFromThePod(t *testing.T) {
	label := func(prefix int) string {
		return `"env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['` + strings.Repeat("x", prefix) + `/team']"}}}]`
	}
	divided := func(resource, divisor string) string {
		return `"env": [{"name": "A", "valueFrom": {"resourceFieldRef": {"resource": "` + resource + `", "divisor": "` + divisor + `"}}}]`
	}
	checkSpecs(t, map[string]string{
		label(253):                      "",
		label(254):                      "spec.env[0].valueFrom.fieldRef.fieldPath",
		divided("limits.memory", "1Mi"): "",
		divided("limits.cpu", "1Mi"):    "spec.env[0].valueFrom.resourceFieldRef.divisor",
	})
}

func TestPrivilegesAndPlacement(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"securityContext": {"privileged": true, "allowPrivilegeEscalation": false}`:                    "spec.securityContext.allowPrivilegeEscalation",
		`"securityContext": {"seccompProfile": {"type": "Localhost"}}`:                                  "spec.securityContext.seccompProfile.localhostProfile",
		`"podSecurityContext": {"sysctls": [{"name": "a", "value": "1"}, {"name": "a", "value": "2"}]}`: "spec.podSecurityContext.sysctls[1].name",
		`"tolerations": [{"operator": "Exists"}]`:                                                       "",
		`"tolerations": [{"operator": "Exists", "value": "a"}]`:                                         "spec.tolerations[0].value",
		`"tolerations": [{"value": "a"}]`:                                                               "spec.tolerations[0].key",
		`"tolerations": [{"key": "a", "tolerationSeconds": 0}]`:                                         "spec.tolerations[0].tolerationSeconds",
	})
}

func TestPodMetadata(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"selector": {"app": "a"}, "podLabels": {"app": "a"}`:                    "",
		`"selector": {"app": "a"}, "podLabels": {"app": "b"}`:                    `spec.podLabels["app"]`,
		`"selector": {"pod-template-hash": "a"}`:                                 `spec.selector["pod-template-hash"]`,
		`"podAnnotations": {"kubernetes.io/config.mirror": ""}`:                  `spec.podAnnotations["kubernetes.io/config.mirror"]`,
		`"podAnnotations": {"controller.kubernetes.io/pod-deletion-cost": "-5"}`: "",
		`"podAnnotations": {"controller.kubernetes.io/pod-deletion-cost": "+5"}`: `spec.podAnnotations["controller.kubernetes.io/pod-deletion-cost"]`,
	})
}

func TestSecurityProfilesCannotBeSetByAnnotation(t *testing.T) {
	// These two are why policy need not look for a profile among the annotations.
	checkSpecs(t, map[string]string{
		`"podAnnotations": {"container.apparmor.security.beta.kubernetes.io/web": "unconfined"}`: `spec.podAnnotations["container.apparmor.security.beta.kubernetes.io/web"]`,
		`"podAnnotations": {"seccomp.security.alpha.kubernetes.io/pod": "unconfined"}`:           `spec.podAnnotations["seccomp.security.alpha.kubernetes.io/pod"]`,
	})
}
