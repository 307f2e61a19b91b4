package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/policy"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/specgen"
)

const allowEverything = `"allowPodPatch": true, "allowPrivileged": true, "allowAdopt": true, "allowedServiceAccounts": ["*"], "allowedAnnotations": ["*"]`

func policyOf(t *testing.T, fields string) *pb.Policy {
	t.Helper()
	rules := new(pb.Policy)
	require.NoError(t, spec.ParseJSON([]byte("{"+fields+"}"), rules))
	require.NoError(t, spec.Validate(rules))
	return rules
}

// web returns a valid app with these fields in its spec.
func web(t *testing.T, fields string) *pb.AppService {
	t.Helper()
	app := testkit.App(t, `{"name": "environments/dev/appServices/web", "spec": {`+fields+`}}`)
	if app.GetSpec().GetImage() == "" {
		app.Spec.Image = "nginx"
	}
	require.NoError(t, spec.Validate(app), fields)
	return app
}

func TestATasksRefusalNamesTheContainerAsTheRevisionHasIt(t *testing.T) {
	launch := web(t, `"jobs": [{"name": "seed", "schedule": "@daily", "args": ["x"]}], "initContainers": [
		{"name": "setup", "image": "a", "securityContext": {"privileged": true}},
		{"name": "proxy", "image": "a", "securityContext": {"privileged": true}, "restartPolicy": "Always"}]`)
	err := policy.CheckTask(launch.GetSpec(), policyOf(t, ``))
	require.ErrorContains(t, err, "initContainers[1]")
	require.NotContains(t, err.Error(), "initContainers[0]", "that one is not in a task's pod")
}

// checkRule creates apps under a policy. Each case lists the fields that must be
// blamed on the rule, and must pass where everything is allowed.
func checkRule(t *testing.T, rule, rules string, cases map[string]string) {
	t.Helper()
	for fields, want := range cases {
		err := policy.Check(nil, web(t, fields), policyOf(t, rules))
		require.Equal(t, want, strings.Join(blamed(t, err), " "), "%s under %s: %v", fields, rules, err)
		violations, _ := errors.AsType[spec.Violations](err)
		for _, violation := range violations {
			require.ErrorIs(t, err, spec.ErrPolicy)
			require.Contains(t, violation.Description, "policy."+rule)
		}
		require.NoError(t, policy.Check(nil, web(t, fields), policyOf(t, allowEverything)), fields)
	}
}

func TestReplicaLimits(t *testing.T) {
	checkRule(t, "minReplicas", `"minReplicas": 3`, map[string]string{
		`"replicas": 3`: "", `"replicas": 2`: "spec.replicas", ``: "spec.replicas",
		`"autoscaling": {"maxReplicas": 9}`: "spec.autoscaling.minReplicas",
	})
	checkRule(t, "maxReplicas", `"maxReplicas": 1`, map[string]string{
		`"replicas": 1`: "", `"replicas": 2`: "spec.replicas", ``: "spec.replicas",
		`"autoscaling": {"minReplicas": 1, "maxReplicas": 2}`: "spec.autoscaling.maxReplicas",
	})
	checkRule(t, "maxReplicas", `"maxReplicas": 0`, map[string]string{`"replicas": 0`: "", `"replicas": 1`: "spec.replicas"})
}

func TestResourcesAreRequiredOfEveryContainerAndJob(t *testing.T) {
	const full = `"resources": {"requests": {"cpu": 0.1, "memory": "1Mi"}, "limits": {"memory": "1Mi"}}`
	const unlimited = `"resources": {"requests": {"cpu": 0.1, "memory": "1Mi"}}`
	const job = full + `, "jobs": [{"name": "a", "schedule": "@daily", "command": ["a"]`
	checkRule(t, "requireResources", `"requireResources": true`, map[string]string{
		full:                                 "",
		``:                                   `spec.resources.limits["memory"] spec.resources.requests["cpu"] spec.resources.requests["memory"]`,
		strings.Replace(full, "0.1", "0", 1): `spec.resources.requests["cpu"]`,
		job + `}]`:                           "",
		job + `, ` + unlimited + `}]`:        `spec.jobs[0].resources.limits["memory"]`,
		full + `, "sidecars": [{"name": "a", "image": "a", ` + unlimited + `}]`:       `spec.sidecars[0].resources.limits["memory"]`,
		full + `, "initContainers": [{"name": "a", "image": "a", ` + unlimited + `}]`: `spec.initContainers[0].resources.limits["memory"]`,
	})
}

func TestRegistriesAreMatchedAsTheRuntimeReadsThem(t *testing.T) {
	for pattern, images := range map[string]struct{ admitted, refused string }{
		"registry.example.com": {
			"registry.example.com/a registry.example.com/a/b:1 Registry.Example.com/a registry.example.com/a@sha256:" + strings.Repeat("a", 64),
			"nginx registry.example.com registry.example.com.evil.io/a evil.io/registry.example.com evil.io/registry.example.com/a registry.example.com:444/a",
		},
		"*.Example.com":         {"a.example.com/a a.b.example.com/a", "example.com/a evil.io/a.example.com evil.io/a.example.com/a a.example.com"},
		"ghcr.io/acme":          {"ghcr.io/acme ghcr.io/acme/a/b", "ghcr.io/acme-evil/a ghcr.io/evil/acme"},
		"ghcr.io/acme/*":        {"ghcr.io/acme/a:1 ghcr.io/acme/a/b", "ghcr.io/acme ghcr.io/acme-evil/a"},
		"docker.io":             {"nginx acme/a index.docker.io/acme/a", "quay.io/a localhost/a"},
		"docker.io/library/*":   {"nginx:1 docker.io/nginx", "acme/nginx"},
		"index.docker.io/nginx": {"nginx", "nginx-evil acme/nginx"},
		"localhost:5000/":       {"localhost:5000/a", "localhost/a localhost:50000/a"},
		"*":                     {"nginx evil.io/a/b", ""},
	} {
		cases := map[string]string{}
		for image := range strings.FieldsSeq(images.admitted) {
			cases[fmt.Sprintf(`"image": %q`, image)] = ""
		}
		for image := range strings.FieldsSeq(images.refused) {
			cases[fmt.Sprintf(`"image": %q`, image)] = "spec.image"
		}
		checkRule(t, "allowedRegistries", `"allowedRegistries": ["`+pattern+`"]`, cases)
	}
	checkRule(t, "allowedRegistries", `"allowedRegistries": ["docker.io"]`, map[string]string{
		`"initContainers": [{"name": "a", "image": "evil.io/a"}], "sidecars": [{"name": "b", "image": "evil.io/a"}]`: "spec.initContainers[0].image spec.sidecars[0].image",
	})
}

func TestNoContainerIsPrivilegedByDefault(t *testing.T) {
	cases := map[string]string{}
	for fields, field := range map[string]string{
		`"securityContext": {"privileged": true}`:                            "securityContext.privileged",
		`"securityContext": {"capabilities": {"add": ["CHOWN", "NET_RAW"]}}`: "securityContext.capabilities.add[1]",
		`"securityContext": {"capabilities": {"add": ["ALL"]}}`:              "securityContext.capabilities.add[0]",
		`"securityContext": {"seccompProfile": {"type": "Unconfined"}}`:      "securityContext.seccompProfile.type",
		`"securityContext": {"appArmorProfile": {"type": "Unconfined"}}`:     "securityContext.appArmorProfile.type",
		`"securityContext": {"seLinuxOptions": {"type": "spc_t"}}`:           "securityContext.seLinuxOptions.type",
		`"securityContext": {"seLinuxOptions": {"user": "root"}}`:            "securityContext.seLinuxOptions.user",
		`"securityContext": {"seLinuxOptions": {"role": "sysadm_r"}}`:        "securityContext.seLinuxOptions.role",
		`"readinessProbe": {"httpGet": {"port": 1, "host": "a"}}`:            "readinessProbe.httpGet.host",
		`"livenessProbe": {"tcpSocket": {"port": 1, "host": "a"}}`:           "livenessProbe.tcpSocket.host",
		`"startupProbe": {"httpGet": {"port": 1, "host": "a"}}`:              "startupProbe.httpGet.host",
		`"lifecycle": {"postStart": {"httpGet": {"port": 1, "host": "a"}}}`:  "lifecycle.postStart.httpGet.host",
		`"lifecycle": {"preStop": {"httpGet": {"port": 1, "host": "a"}}}`:    "lifecycle.preStop.httpGet.host",
	} {
		cases[fields] = "spec." + field
		cases[`"sidecars": [{"name": "a", "image": "a", `+fields+`}]`] = "spec.sidecars[0]." + field
		cases[`"initContainers": [{"name": "a", "image": "a", "restartPolicy": "Always", `+fields+`}]`] = "spec.initContainers[0]." + field
	}
	cases[`"securityContext": {"privileged": false, "runAsUser": 0, "seLinuxOptions": {"type": "container_t", "level": "s0"}}`] = ""
	checkRule(t, "allowPrivileged", ``, cases)
}

func TestNoPodIsPrivilegedByDefault(t *testing.T) {
	const key = "spec.tolerations[0].key"
	checkRule(t, "allowPrivileged", ``, map[string]string{
		`"podSecurityContext": {"seccompProfile": {"type": "Unconfined"}}`:                       "spec.podSecurityContext.seccompProfile.type",
		`"podSecurityContext": {"sysctls": [{"name": "kernel.msgmax", "value": "1"}]}`:           "spec.podSecurityContext.sysctls[0].name",
		`"podSecurityContext": {"sysctls": [{"name": "net.ipv4.tcp_syncookies", "value": "1"}]}`: "",
		`"tolerations": [{"operator": "Exists"}]`:                                                key,
		`"tolerations": [{"operator": "Exists", "effect": "NoSchedule"}]`:                        key,
		`"tolerations": [{"key": "node-role.kubernetes.io/control-plane"}]`:                      key,
		`"tolerations": [{"key": "gpu", "operator": "Exists"}]`:                                  "",
		`"nodeSelector": {"node-role.kubernetes.io/master": ""}`:                                 `spec.nodeSelector["node-role.kubernetes.io/master"]`,
	})
	checkRule(t, "allowPodPatch", `"allowPrivileged": true`, map[string]string{`"podPatch": {}`: "spec.podPatch"})
}

func TestOnlyListedServiceAccountsJoinTheDefault(t *testing.T) {
	const field = "spec.serviceAccountName"
	checkRule(t, "allowedServiceAccounts", ``, map[string]string{`"serviceAccountName": "default"`: "", `"serviceAccountName": "shop-a"`: field})
	checkRule(t, "allowedServiceAccounts", `"allowedServiceAccounts": ["shop-*"]`, map[string]string{
		`"serviceAccountName": "default"`: "", `"serviceAccountName": "shop-a"`: "", `"serviceAccountName": "a-shop-a"`: field,
	})
}

func TestServiceTypesAndHosts(t *testing.T) {
	const port = `"ports": [{"containerPort": 80}]`
	checkRule(t, "allowedServiceTypes", `"allowedServiceTypes": ["NodePort"]`, map[string]string{
		``: "", port: "spec.service.type",
		port + `, "service": {"type": "NodePort"}`:                       "",
		port + `, "service": {"type": "LoadBalancer"}`:                   "spec.service.type",
		port + `, "service": {"type": "LoadBalancer", "enabled": false}`: "",
	})
	const dns = `"service": {"annotations": {"external-dns.alpha.kubernetes.io/hostname": `
	cases := map[string]string{
		port + `, ` + dns + `"example.org., a.shop.example.com"}}`: "",
		port + `, ` + dns + `"example.org,bank.example.com"}}`:     `spec.service.annotations["external-dns.alpha.kubernetes.io/hostname"]`,
	}
	for host, allowed := range map[string]bool{
		"example.org": true, "a.shop.example.com": true, "*.shop.example.com": true, "*.eu.shop.example.com": true,
		"shop.example.com": false, "*.example.com": false, "*.example.org": false, "a.shop.example.com.evil.io": false, "myshop.example.com": false,
	} {
		cases[port+`, "routes": [{"host": "`+host+`"}]`] = map[bool]string{false: "spec.routes[0].host"}[allowed]
	}
	checkRule(t, "allowedHosts", `"allowedHosts": ["*.Shop.example.com", "example.org"]`, cases)
}

func TestRiskyAnnotationsMustBeListed(t *testing.T) {
	for key, risky := range map[string]bool{
		"nginx.ingress.kubernetes.io/configuration-snippet": true, "nginx.ingress.kubernetes.io/Server-Snippet": true,
		"nginx.ingress.kubernetes.io/auth-url": true, "nginx.ingress.kubernetes.io/server-alias": true,
		"nginx.org/location-snippets": true, "k8s.v1.cni.cncf.io/networks": true,
		"nginx.ingress.kubernetes.io/proxy-body-size": false, "cert-manager.io/cluster-issuer": false, "note": false,
	} {
		app := web(t, fmt.Sprintf(`"ports": [{"containerPort": 80}], "podAnnotations": {%q: "a"}, "service": {"annotations": {%[1]q: "a"}}`, key))
		app.Annotations = map[string]string{key: "a"}
		everywhere := strings.Fields(fmt.Sprintf("annotations[%q] spec.podAnnotations[%[1]q] spec.service.annotations[%[1]q]", key))
		require.Equal(t, map[bool][]string{true: everywhere}[risky], blamed(t, policy.Check(nil, app, nil)), key)
		require.Equal(t, everywhere, blamed(t, policy.Check(nil, app, policyOf(t, `"allowedAnnotations": ["example.com/*"]`))))
		require.NoError(t, policy.Check(nil, app, policyOf(t, `"allowedAnnotations": ["`+key+`"]`)))
	}
}

func TestAdoptingNeedsPolicy(t *testing.T) {
	checkRule(t, "allowAdopt", ``, map[string]string{`"adopt": true`: "spec.adopt", `"adopt": false`: ""})
}

func TestAnAppOlderThanARuleMeetsItWhenItsSpecChanges(t *testing.T) {
	const old = `"serviceAccountName": "robot", `
	rules := policyOf(t, `"maxReplicas": 5, "allowedAnnotations": ["note"]`)
	for name, c := range map[string]struct {
		spec        string
		annotations map[string]string
		want        string
	}{
		"nothing":            {old + `"replicas": 9`, map[string]string{"old": "a"}, ""},
		"scale":              {old + `"replicas": 5`, map[string]string{"old": "a"}, ""},
		"to an autoscaler":   {old + `"autoscaling": {"maxReplicas": 5}`, map[string]string{"old": "a"}, ""},
		"scale, too far":     {old + `"replicas": 6`, map[string]string{"old": "a"}, "spec.replicas"},
		"a good annotation":  {old + `"replicas": 9`, map[string]string{"old": "a", "note": "a"}, ""},
		"a bad annotation":   {old + `"replicas": 9`, map[string]string{"old": "a", "new": ""}, `annotations["new"]`},
		"a bad one's value":  {old + `"replicas": 9`, map[string]string{"old": "b"}, `annotations["old"]`},
		"scale and bad one":  {old + `"replicas": 5`, map[string]string{"new": "a"}, `annotations["new"]`},
		"the image":          {old + `"replicas": 9, "image": "b"`, map[string]string{"old": "a"}, `annotations["old"] spec.replicas spec.serviceAccountName`},
		"all that was wrong": {`"replicas": 5`, nil, ""},
	} {
		stored, next := web(t, old+`"replicas": 9`), web(t, c.spec)
		stored.Annotations, next.Annotations = map[string]string{"old": "a"}, c.annotations
		require.Equal(t, c.want, strings.Join(blamed(t, policy.Check(stored, next, rules)), " "), name)
	}
}

func TestAPolicyCanAllowEveryValidApp(t *testing.T) {
	apps := specgen.New(t)
	rules := policyOf(t, allowEverything+`, "allowedRegistries": ["*"], "allowedHosts": ["*"], "allowedServiceTypes": ["*"]`)
	for range 20 {
		require.NoError(t, policy.Check(nil, apps.App(), rules))
	}
}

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
