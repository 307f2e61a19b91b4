package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const cpuMetric = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}"

func autoscaler(version, name, spec string) string {
	return manifest("autoscaling/"+version, "HorizontalPodAutoscaler", name, "scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9, "+spec)
}

func ingress(name, spec, path string) string {
	return manifest("networking.k8s.io/v1", "Ingress", name,
		spec+"rules: [{host: a.example, http: {paths: [{backend: {service: {name: web, port: {number: 80}}}, "+path+"}]}}]")
}

func claim(name, spec string) string {
	return manifest("v1", "PersistentVolumeClaim", name, "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+spec)
}

func controlledBy(kind string) string {
	return "ownerReferences: [{apiVersion: example.com/v1, kind: " + kind + ", name: web, uid: a, controller: true}]"
}

func TestObjectsJoinAnAppOnlyIfItCanHoldAllOfThem(t *testing.T) {
	const (
		ports     = "ports: [{port: 80, targetPort: http}]"
		noService = `{"enabled": false}`
		disk      = webPod + ", volumes: [{name: data, persistentVolumeClaim: {claimName: web-data}}]"
		recreate  = "strategy: {type: Recreate}"
	)
	service := webService("web", ports)
	for name, c := range map[string]struct {
		adopt       bool
		documents   []string
		field, want string
		notes       []string
	}{
		"no Service": {documents: []string{web}, field: "service", want: noService},
		"a shared Service": {
			documents: []string{web, deployment("api", "", webPod), manifest("v1", "Service", "all", "selector: {app: shop}, "+ports)},
			field:     "service", want: noService, notes: []string{"stays: Service all: spec.selector"},
		},
		"a Service shared with a StatefulSet": {
			documents: []string{web, service, manifest("apps/v1", "StatefulSet", "db", "template: {metadata: {labels: {part: web}}}")},
			field:     "service", want: noService, notes: []string{"stays: Service web: spec.selector", "stays: StatefulSet db"},
		},
		"a chart's test and job with the Service's labels": {
			documents: []string{
				web, service, manifest("v1", "Pod", "test, labels: {part: web}, annotations: {helm.sh/hook: test}", ""),
				manifest("batch/v1", "Job", "migrate", "template: {metadata: {labels: {part: web}}}"),
			},
			field: "service", want: "null", notes: []string{"stays: Pod test", "stays: Job migrate"},
		},
		"another controller's autoscaler": {
			documents: []string{web, autoscaler("v2", "web, "+controlledBy("ScaledObject"), "metrics: ["+cpuMetric+"]")},
			field:     "autoscaling", want: "null", notes: []string{"stays: HorizontalPodAutoscaler web: metadata.ownerReferences"},
		},
		"an orphaned app": {
			adopt: true, documents: []string{strings.ReplaceAll(web, "part: web", "berth.dev/app: web"), strings.ReplaceAll(service, "part: web", "berth.dev/app: web")},
			field: "selector", want: "null",
		},
		"an Ingress's annotations": {
			documents: []string{web, service, ingress("web, annotations: {konghq.com/plugins: auth}", "", "path: /, pathType: Prefix")},
			field:     "routes", want: `[{"host": "a.example"}]`, notes: []string{"changed: Ingress web: metadata.annotations"},
		},
		"a Service that would widen": {
			documents: []string{
				web, manifest("v1", "Service", "web", "selector: {app: shop, part: web}, "+ports),
				manifest("apps/v1", "DaemonSet", "agent", "template: {metadata: {labels: {part: web}}}"),
			},
			field: "service", want: noService, notes: []string{"stays: Service web: spec.selector", "stays: DaemonSet agent"},
		},
		"two ports for one target": {
			documents: []string{web, webService("web", "ports: [{name: a, port: 80, targetPort: http}, {name: b, port: 8080}]")},
			field:     "service", want: noService, notes: []string{"stays: Service web: spec.ports[1]"},
		},
		"an unknown port name": {
			documents: []string{web, webService("web", "ports: [{port: 80, targetPort: grpc}]")},
			field:     "service", want: noService, notes: []string{"stays: Service web: spec.ports[0].targetPort"},
		},
		"a Service that validation refuses": {
			documents: []string{web, webService("web", "ports: [{port: 80, targetPort: http, nodePort: 30001}]")},
			field:     "service", want: noService, notes: []string{"stays: Service web"},
		},
		"settings for traffic": {
			documents: []string{web, webService("web", "type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24], externalTrafficPolicy: Local, "+
				"sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 10800}}, publishNotReadyAddresses: true, "+ports)},
			field: "service", want: `{"type": "LoadBalancer", "loadBalancerSourceRanges": ["192.0.2.0/24"], "externalTrafficPolicy": "Local",
				"sessionAffinity": "ClientIP", "publishNotReadyAddresses": true}`,
		},
		"a setting that a spec lacks": {
			documents: []string{web, webService("web", "type: LoadBalancer, loadBalancerIP: 192.0.2.1, "+ports)},
			field:     "service", want: noService, notes: []string{"stays: Service web: spec.loadBalancerIP"},
		},
		"a value that only adoption keeps": {
			adopt: true, documents: []string{web, webService("web", "type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.1/8], "+ports)},
			field: "service", want: `{"type": "LoadBalancer"}`, notes: []string{"dropped: Service web: spec.loadBalancerSourceRanges"},
		},
		"a setting that adoption keeps": {
			adopt: true, documents: []string{web, webService("web", "type: LoadBalancer, loadBalancerIP: 192.0.2.1, "+ports)},
			field: "service", want: `{"type": "LoadBalancer"}`, notes: []string{"dropped: Service web: spec.loadBalancerIP"},
		},
		"a headless Service with no ports": {
			documents: []string{web, webService("peers", "clusterIP: None")},
			field:     "service", want: `{"enabled": true, "name": "peers", "headless": true}`,
		},

		"an autoscaler of v1": {
			documents: []string{deployment("web", "replicas: 3", webPod), autoscaler("v1", "scaler", "targetCPUUtilizationPercentage: 50")},
			field:     "autoscaling", want: `{"minReplicas": 1, "maxReplicas": 9, "cpuUtilization": 50}`,
			notes: []string{"changed: Deployment web: spec.replicas", "changed: HorizontalPodAutoscaler scaler: metadata.name"},
		},
		"another metric": {
			documents: []string{web, autoscaler("v2", "web", "metrics: ["+cpuMetric+", {type: Pods, pods: {metric: {name: rps}}}]")},
			field:     "autoscaling", want: "null", notes: []string{"stays: HorizontalPodAutoscaler web: spec.metrics[1]"},
		},
		"an autoscaler of a stopped app": {
			documents: []string{deployment("web", "replicas: 0", webPod), autoscaler("v2", "web", "")},
			field:     "replicas", want: "0", notes: []string{"stays: HorizontalPodAutoscaler web"},
		},
		"a worker that KEDA has idled": {
			adopt: true, documents: []string{deployment("web", "replicas: 0", webPod), autoscaler("v2", "keda-hpa-web, "+controlledBy("ScaledObject"), "")},
			field: "replicas", want: "null",
			notes: []string{"changed: Deployment web: spec.replicas", "stays: HorizontalPodAutoscaler keda-hpa-web: metadata.ownerReferences"},
		},
		"a copy of a worker with a ScaledObject": {
			documents: []string{deployment("web", "replicas: 0", webPod), manifest("keda.sh/v1alpha1", "ScaledObject", "queue", "scaleTargetRef: {name: web}")},
			field:     "replicas", want: "1", notes: []string{"changed: Deployment web: spec.replicas", "stays: ScaledObject queue"},
		},
		"KEDA's autoscaler without its owner": {
			documents: []string{web, autoscaler("v2", "keda-hpa-web", "metrics: ["+cpuMetric+"]")},
			field:     "autoscaling", want: "null", notes: []string{"stays: HorizontalPodAutoscaler keda-hpa-web"},
		},
		"no count":               {documents: []string{web}, field: "replicas", want: "1"},
		"no count, and adoption": {adopt: true, documents: []string{web}, field: "replicas", want: "null"},

		"an Ingress": {
			documents: []string{web, service, ingress("shop", "ingressClassName: public, ", "path: /api, pathType: Prefix")},
			field:     "routes", want: `[{"host": "a.example", "path": "/api"}]`,
			notes: []string{"changed: Ingress shop: metadata.name", "dropped: Ingress shop: spec.ingressClassName"},
		},
		"an Ingress that cannot be adopted": {
			adopt: true, documents: []string{web, service, ingress("shop", "", "path: /, pathType: Prefix")},
			field: "routes", want: "null", notes: []string{"stays: Ingress shop: metadata.name"},
		},
		"a root path that is up to the controller": {
			documents: []string{web, service, ingress("web", "", "path: /, pathType: ImplementationSpecific")},
			field:     "routes", want: `[{"host": "a.example"}]`, notes: []string{"changed: Ingress web: spec.rules[0].http.paths[0].pathType"},
		},
		"a root path that the controller takes literally": {
			documents: []string{web, service, ingress("web", "ingressClassName: alb, ", "path: /, pathType: ImplementationSpecific")},
			field:     "routes", want: "null", notes: []string{"stays: Ingress web: spec.rules[0].http.paths[0].pathType"},
		},
		"an exact path": {
			documents: []string{web, service, ingress("web", "", "path: /, pathType: Exact")},
			field:     "routes", want: "null", notes: []string{"stays: Ingress web: spec.rules[0].http.paths[0].pathType"},
		},
		"a pattern for a path": {
			documents: []string{web, service, ingress("web", "", "path: '/api(/|$)(.*)', pathType: Prefix")},
			field:     "routes", want: "null", notes: []string{"stays: Ingress web"},
		},

		"a claim as Berth would make it": {
			documents: []string{deployment("web", recreate, disk), claim("web-data", "storageClassName: fast")},
			field:     "storage", want: `[{"name": "data", "size": "1Gi", "storageClass": "fast"}]`,
		},
		"a claim under a rolling update": {
			documents: []string{deployment("web", "", disk), claim("web-data", "")},
			field:     "volumes", want: `[{"name": "data", "persistentVolumeClaim": {"claimName": "web-data"}}]`,
			notes: []string{"stays: PersistentVolumeClaim web-data"},
		},
		"a shared claim": {
			documents: []string{deployment("web", recreate, disk), deployment("api", "", disk), claim("web-data", "")},
			field:     "storage", want: "null", notes: []string{"stays: PersistentVolumeClaim web-data: metadata.name"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, Options{Adopt: c.adopt}, c.documents...)
			require.Equal(t, c.notes, fates(result))
			require.JSONEq(t, c.want, specField(t, result.Apps[0], c.field))
		})
	}
}

func TestSafeRolloutDefaultsApplyWhereAManifestIsSilent(t *testing.T) {
	const quarter = "strategy: {rollingUpdate: {maxUnavailable: 25%}}"
	live := func(document string) string { return strings.Replace(document, "name: web", "name: web, uid: a", 1) }
	for document, want := range map[string]string{
		web:                                      "null",
		live(deployment("web", quarter, webPod)): "null",
		deployment("web", quarter, webPod):       `{"maxUnavailable": "25%"}`,
		deployment("web", "minReadySeconds: 0", webPod):         `{"minReadySeconds": 0}`,
		deployment("web", "progressDeadlineSeconds: 8", webPod): `{"minReadySeconds": 0, "deadlineSeconds": 8}`,
		deployment("web", "", "hostNetwork: true, "+webPod):     `{"maxUnavailable": "25%"}`,
	} {
		require.JSONEq(t, want, specField(t, run(t, Options{}, document).Apps[0], "rollout"), document)
	}
}

func TestAServicesPortKeepsItsNameAndGainsNoProtocol(t *testing.T) {
	for _, c := range []struct {
		adopt      bool
		port, want string
	}{
		{false, "{port: 8080}", "port-8080"},
		{true, "{port: 8080}", ""},
		{false, "{port: 8080, name: http}", ""},
		{false, "{port: 9, name: tcp-9}", "tcp-9"},
	} {
		ports := run(t, Options{Adopt: c.adopt}, web, webService("web", "ports: ["+c.port+"]")).Apps[0].GetSpec().GetPorts()
		require.Equal(t, c.want, ports[len(ports)-1].GetServicePortName(), c.port)
	}
}

func TestWhatBerthAlreadyRunsIsNotImportedOverItself(t *testing.T) {
	result := run(t, Options{Adopt: true}, strings.Replace(web, "name: web", "name: web, "+controlledBy("AppService"), 1))
	require.Empty(t, result.Apps)
	require.Equal(t, []string{"stays: Deployment web: metadata.ownerReferences"}, fates(result))
}

func TestANameThatIsNoIDIsMadeOne(t *testing.T) {
	long := strings.Repeat("a", 70)
	require.NotEqual(t, idFor(long+"1"), idFor(long+"2"))
	require.Len(t, idFor(long), 63)
	for name, id := range map[string]string{"shop.v2": "shop-v2", "2048-game": "app-2048-game"} {
		result := run(t, Options{Adopt: true}, deployment(name, "", webPod))
		require.Equal(t, id, result.Apps[0].GetName())
		require.EqualValues(t, 1, result.Apps[0].GetSpec().GetReplicas(), "there is no count to adopt")
		require.Equal(t, []string{"changed: Deployment " + name + ": metadata.name"}, fates(result))
	}
}

func TestNamespacesKeepObjectsApart(t *testing.T) {
	in := func(namespace, document string) string {
		return strings.Replace(document, "metadata: {", "metadata: {namespace: "+namespace+", ", 1)
	}
	documents := []string{in("a", web), in("b", web), in("b", webService("front", "ports: [{port: 8080}]"))}
	require.Contains(t, fates(run(t, Options{}, documents...)), "broken: Deployment web: metadata.name")
	require.Equal(t, "front", run(t, Options{Namespace: "b"}, documents...).Apps[0].GetSpec().GetService().GetName())
	require.Empty(t, run(t, Options{}, documents[0], documents[2]).Apps[0].GetSpec().GetService().GetName())
}

func TestLabelsAreSharedAndThoseThatCannotBeAreReported(t *testing.T) {
	labelled := func(document, labels string) string {
		return strings.Replace(document, "metadata: {name", "metadata: {labels: {"+labels+"}, name", 1)
	}
	chart := strings.Replace(web, "app: shop", "app: shop, pod-template-hash: abc", 1)
	result := run(t, Options{},
		labelled(chart, "team: a, app.kubernetes.io/managed-by: Helm"),
		labelled(webService("web", "ports: [{port: 8080}]"), "team: b, monitored: 'yes'"))
	require.Equal(t, map[string]string{"team": "a", "monitored": "yes"}, result.Apps[0].GetLabels())
	require.Equal(t, map[string]string{"app": "shop"}, result.Apps[0].GetSpec().GetPodLabels())
	require.Equal(t, []string{
		"changed: Deployment web: metadata",
		`dropped: Deployment web: spec.template.metadata.labels["pod-template-hash"]`,
		`dropped: Service web: metadata.labels["team"]`,
	}, fates(result))
}

func TestADeploymentWithNoSelectorSelectsByItsLabels(t *testing.T) {
	result := run(t, Options{}, manifest("apps/v1", "Deployment", "web", "template: {metadata: {labels: {a: b}}, spec: {"+webPod+"}}"))
	require.Equal(t, map[string]string{"a": "b"}, result.Apps[0].GetSpec().GetSelector())
}

func TestAVersionThatNoClusterServesIsRefused(t *testing.T) {
	result := run(t, Options{}, strings.Replace(web, "apps/v1", "extensions/v1beta1", 1))
	require.Equal(t, []string{"broken: Deployment web: apiVersion"}, fates(result))
	require.Contains(t, result.Notes[0].Message, "change it to apps/v1")
}
