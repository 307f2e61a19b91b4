package spec_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func blamed(t *testing.T, err error) (fields []string) {
	t.Helper()
	if err == nil {
		return nil
	}
	violations, ok := errors.AsType[spec.Violations](err)
	require.True(t, ok, "not a violation: %v", err)
	for _, violation := range violations {
		fields = append(fields, violation.Field)
	}
	return fields
}

// checkSpecs validates specs with a good image and the given fields. An empty
// expectation means that the spec is valid.
func checkSpecs(t *testing.T, cases map[string]string) {
	t.Helper()
	for fields, want := range cases {
		err := spec.Validate(testkit.App(t, `{"spec": {"image": "nginx", `+fields+`}}`))
		require.Equal(t, want, strings.Join(blamed(t, err), " "), "%.200s: %v", fields, err)
	}
}

func TestImageMustBeAReference(t *testing.T) {
	for image, valid := range map[string]bool{
		"nginx": true, "localhost:5000/team/app:v1.2": true, "app@sha256:" + strings.Repeat("a", 64): true,
		"": false, "Nginx": false, "my app": false, "nginx:": false, "https://example.com/app": false, "app@sha256:abc": false,
	} {
		fields := blamed(t, spec.Validate(&pb.AppService{Spec: &pb.AppServiceSpec{Image: image}}))
		if valid {
			require.Empty(t, fields, image)
		} else {
			require.Equal(t, []string{"spec.image"}, fields, image)
		}
	}
}

func TestRepeatsAreRefusedAtTheSecondEntry(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"ports": [{"name": "http", "containerPort": 8080}, {"name": "admin", "containerPort": 8080, "protocol": "TCP"}]`: "spec.ports[1].containerPort",
		`"ports": [{"name": "a", "containerPort": 1}, {"name": "a", "containerPort": 2}]`:                                 "spec.ports[1].name",
		`"ports": [{"containerPort": 80}, {"containerPort": 81, "servicePort": 80}]`:                                      "spec.ports[1].servicePort",
		`"ports": [{"containerPort": 80}, {"name": "port-80", "containerPort": 81}]`:                                      "spec.ports[1].servicePortName",
		`"ports": [{"containerPort": 80, "expose": false}, {"containerPort": 81, "servicePort": 80}]`:                     "",
		`"ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]`:                                      "",
		`"env": [{"name": "A"}, {"name": "B"}, {"name": "A"}]`:                                                            "spec.env[2].name",
	})
}

func TestTextThatNoProcessCouldBeGiven(t *testing.T) {
	long := strings.Repeat("x", 128<<10)
	checkSpecs(t, map[string]string{
		`"args": ["ok", "a\u0000b"]`:                       "spec.args[1]",
		`"env": [{"name": "A", "value": "\u0000"}]`:        "spec.env[0].value",
		`"env": [{"name": "A=B"}]`:                         "spec.env[0].name",
		`"command": ["` + long + `"]`:                      "spec.command[0]",
		`"env": [{"name": "A", "value": "` + long + `"}]`:  "spec.env[0].value",
		`"args": ["", "'; drop table x; --", "\u001b[2J"]`: "",
	})
}

func TestResources(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"resources": {"requests": {"cpu": 0.5, "memory": 1e9}, "limits": {"cpu": "500m", "nvidia.com/gpu": 1}}`: "",
		`"resources": {"requests": {"cpu": 2}, "limits": {"cpu": "1500m"}}`:                                      `spec.resources.requests["cpu"]`,
		`"resources": {"requests": {"memory": "64MB"}}`:                                                          `spec.resources.requests["memory"]`,
		`"resources": {"requests": {"memory": "1e999999999"}}`:                                                   `spec.resources.requests["memory"]`,
		`"resources": {"requests": {"cpu": -1}}`:                                                                 `spec.resources.requests["cpu"]`,
		`"resources": {"requests": {"cpu": true}}`:                                                               `spec.resources.requests["cpu"]`,
		`"resources": {"limits": {"cpus": 1}}`:                                                                   `spec.resources.limits["cpus"]`,
		`"resources": {"requests": {"nvidia.com/gpu": 1}}`:                                                       `spec.resources.requests["nvidia.com/gpu"]`,
		`"resources": {"limits": {"nvidia.com/gpu": 0.5}}`:                                                       `spec.resources.limits["nvidia.com/gpu"]`,
		`"resources": {"limits": {"hugepages-2Mi": "4Mi"}}`:                                                      `spec.resources.limits["hugepages-2Mi"]`,
		`"resources": {"limits": {"hugepages-2Mi": "3Mi", "cpu": 1}}`:                                            `spec.resources.limits["hugepages-2Mi"]`,
	})
}

func TestProbesAndRollouts(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"readinessProbe": {}`: "spec.readinessProbe",
		`"readinessProbe": {"tcpSocket": {"port": 80}, "grpc": {"port": 80}}`:   "spec.readinessProbe",
		`"readinessProbe": {"httpGet": {"port": "80"}}`:                         "spec.readinessProbe.httpGet.port",
		`"readinessProbe": {"httpGet": {"port": 80.5}}`:                         "spec.readinessProbe.httpGet.port",
		`"readinessProbe": {"httpGet": {"port": "web"}, "successThreshold": 2}`: "",
		`"livenessProbe": {"httpGet": {"port": 80}, "successThreshold": 2}`:     "spec.livenessProbe.successThreshold",
		`"rollout": {"maxSurge": "0%", "maxUnavailable": 0}`:                    "spec.rollout.maxUnavailable",
		`"rollout": {"maxSurge": "10%", "maxUnavailable": 0}`:                   "",
		`"rollout": {"maxUnavailable": "101%"}`:                                 "spec.rollout.maxUnavailable",
		`"rollout": {"strategy": "Recreate", "maxSurge": 1}`:                    "spec.rollout.strategy",
		`"rollout": {"minReadySeconds": 30, "deadlineSeconds": 30}`:             "spec.rollout.deadlineSeconds",
	})
}

func TestKeysThatBerthSetsAreRefused(t *testing.T) {
	app := testkit.App(t, `{"spec": {"image": "a"},
		"labels": {"berth.dev/app": "x", "app.kubernetes.io/name": "x"}, "annotations": {"deployment.kubernetes.io/revision": "1"}}`)
	require.Equal(t, []string{`annotations["deployment.kubernetes.io/revision"]`, `labels["berth.dev/app"]`}, blamed(t, spec.Validate(app)))
}

func TestIDsMustWorkForEveryChild(t *testing.T) {
	for id, valid := range map[string]bool{
		strings.Repeat("a", 63): true, strings.Repeat("a", 64): false, "1web": false, "a.b": false, "web-": false, "web\n": false, "": false,
	} {
		err := spec.Validate(&pb.GetAppServiceRequest{Environment: "dev", AppServiceId: id})
		require.Equal(t, valid, err == nil, "%q: %v", id, err)
	}
}

func TestFieldsFromANewerClientAreNotDropped(t *testing.T) {
	patch := &pb.AppService{Spec: new(pb.AppServiceSpec)}
	patch.Spec.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1))
	err := spec.Validate(&pb.UpdateAppServiceRequest{Environment: "dev", AppServiceId: "web", AppService: patch})
	require.Equal(t, []string{"spec.*"}, blamed(t, err))
}

func TestParseJSONNamesEveryFault(t *testing.T) {
	for body, want := range map[string]string{
		`{"spec": {"replcas": 1, "ports": [{}, {"containerPort": "x"}]}}`: "spec.ports[1].containerPort spec.replcas",
		`{"spec": {"replicas": 1.5}}`:                                     "spec.replicas",
		`{"spec": {"replicas": 4294967296}}`:                              "spec.replicas",
		`{"spec": {"args": "a", "command": [null]}}`:                      "spec.args spec.command[0]",
		`{"labels": {"a": 1}, "spec": 3}`:                                 `labels["a"] spec`,
		`{"spec": {"liveness_probe": {}, "livenessProbe": {}}}`:           "spec.livenessProbe",
		`{"spec": {"image": "a", "image": "b"}}`:                          "body",
		`{"spec": {"image": "\ud800"}}`:                                   "body",
		`[]`:                                                              "body",
		`{} {}`:                                                           "body",
		"\ufeff" + `{"spec": {"readiness_probe": null, "rollout": {"maxSurge": null}}}`: "",
	} {
		require.Equal(t, want, strings.Join(blamed(t, spec.ParseJSON([]byte(body), new(pb.AppService))), " "), body)
	}
	require.ErrorContains(t, spec.ParseJSON([]byte(`{"spec": {"replcas": 1}}`), new(pb.AppService)), `did you mean "replicas"?`)
}

func TestErrorsStayShort(t *testing.T) {
	app := &pb.AppService{Spec: &pb.AppServiceSpec{Image: "a"}, Labels: map[string]string{}}
	for i := range 50 {
		app.Labels[fmt.Sprint(i, strings.Repeat(" ", 10000))] = "x"
	}
	require.Less(t, len(spec.Validate(app).Error()), 2000)
}

func TestLikelyMistakesThatKubernetesWouldTake(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"resources": {"limits": {"memory": "512m"}}`:                                             `spec.resources.limits["memory"]`,
		`"securityContext": {"runAsNonRoot": true, "runAsUser": 0}`:                               "spec.securityContext.runAsUser",
		`"ports": [{"containerPort": 80}], "routes": [{"host": "a.example.com", "path": "/x/*"}]`: "spec.routes[0].path",
	})
}
