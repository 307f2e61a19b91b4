package specgen

import (
	"encoding/json"
	"math"
	"strings"
)

// What runnable apps expect to find in their namespace.
const (
	// Config names both a Secret and a ConfigMap, each of which has ConfigKey.
	Config         = "settings"
	ConfigKey      = "url"
	ServiceAccount = "runner"
	Claim          = "shared"
)

// pool holds a field's values. The good ones run. The odd ones lie just inside
// or just outside some rule, of Berth's or of Kubernetes'.
type pool struct{ good, odd []any }

func good(values ...any) pool { return pool{good: values} }

func (p pool) or(odd ...any) pool { return pool{p.good, odd} }

func long(n int) string { return strings.Repeat("x", n) }

// domain returns a host name of n bytes, for n from 193 to 255.
func domain(n int) string { return strings.Repeat(long(63)+".", 3) + long(n-192) }

func label(names ...any) pool {
	return good(names...).or(long(63), long(64), long(62)+"y", "0", "1a", "a--b", "a.b", "a-", "A", "a_b", "web", "berth-files", "")
}

func objectName(name string) pool {
	return good(name).or(domain(253), domain(254), long(253), "a.b", "0", "a..b", "a_b", "A", "")
}

func count(numbers ...any) pool { return good(numbers...).or(-1, 0, 1, 2, 1000000000, math.MaxInt32) }

func oneOf(words ...any) pool { return good(words...).or("", "other") }

var (
	ids = good("web", "api").or("a", "proxy", long(52), long(63), long(41)+"-"+long(9)+"--"+long(10))

	text = good("on", "--port=80", "two words").or("", " ", "$(A)", "$(", "a\nb\r\n", "é✓😀", "<&>\u2028", "\x00", "\x7f\u0085", "null", "0x10", `"\`)

	portNumber = good(80, 443, 8080, 9000, 9090).or(0, 1, -1, 65535, 65536)
	portName   = good("http", "admin", "grpc", "metrics").or("tcp-80", "1a", "80", "a--b", "-a", "HTTP", long(15), long(16), "")
	portOrName = good(80, 8080, "http", "admin").or(0, 65535, 65536, 80.5, "80", "", "a--b", long(15), long(16), true, []any{80})

	oddQuantities = []any{
		0, "0", -1, "-0", math.Copysign(0, -1), 0.5, 1e-7, 1e9, 1e15, 1e21, 3000000000, "+1", "1.", ".5", "0.1m", "1n", "1e3", "1E3", "1e-9", "1e-20", "12e6",
		"1.5Gi", "0.1Ki", "1000Ki", "1024Mi", "1000M", "007", "1.000", "4Mi", "7Pi", "8Pi", "1E", "Mi", "64MB", " 1", "", true,
	}
	countOrPercentage = good(1, 2, "25%", "100%").or(0, "0%", "00%", "007%", "101%", "9999%", "1", "%", -1, 1.5, math.MaxInt32, 1<<31, true)

	absolutePath = good("/data", "/cache", "/etc/app.conf", "/etc/app/a", "/var/run/app").
			or("/", "/data/", "data", "//data", "/data/x", "/etc", "/a/../b", "/a:b", "/a b", "/é", "/"+long(1023), " ", "")
	relativePath = good("a", "conf/app").or(".", "..", "..a", "a..", "a/..", "a/../b", "./a", "a/", "/a", " a", "a b", long(256), "")

	labelKey = good("tier", "example.com/team", "app.kubernetes.io/name").or(
		"A_b.c", long(63), long(64), domain(253)+"/a", domain(254)+"/a", "Example.com/a", "a/b/c", "/a", "",
		"berth.dev/app", "pod-template-hash", "app.kubernetes.io/managed-by", "job-name", "controller-uid", "batch.kubernetes.io/job-name")
	labelValue = good("a", "b").or("", "A_b.c", "1", "true", "-a", "a b", long(63), long(64))
	// Kubernetes itself reads most of the odd ones, on one kind of object or another.
	annotationKey = good("note", "example.com/owner").or(
		long(63), "Example.com/a", "", "berth.dev/owner", "deployment.kubernetes.io/revision",
		"kubernetes.io/ingress.class", "kubernetes.io/config.mirror", "controller.kubernetes.io/pod-deletion-cost",
		"service.beta.kubernetes.io/load-balancer-source-ranges", "service.kubernetes.io/topology-mode", "service.kubernetes.io/topology-aware-hints",
		"volume.beta.kubernetes.io/storage-class", "autoscaling.alpha.kubernetes.io/metrics", "scheduler.alpha.kubernetes.io/tolerations",
		"container.apparmor.security.beta.kubernetes.io/web", "seccomp.security.alpha.kubernetes.io/pod")
	resourceName = good("cpu", "memory", "ephemeral-storage").
			or("nvidia.com/gpu", "hugepages-2Mi", "hugepages-0", "hugepages-x", "storage", "kubernetes.io/a", "requests.a/b", domain(244)+"/a", domain(245)+"/a")
	variableName = good("A", "B", "DB_URL").or("a.b-c", "1", " ", "a b", "A=B", "é", "..", "")
	capability   = good("ALL", "NET_BIND_SERVICE").or("CAP_SYS_ADMIN", "SYS_ADMIN", "all", "A B", "")
	userID       = count(1000, 65534)
	fileMode     = good(0o400, 0o644).or(-1, 0, 0o777, 0o1000)
)

// keys holds the keys of each map.
var keys = map[string]pool{
	"labels": labelKey, "podLabels": labelKey, "selector": labelKey,
	"annotations": annotationKey, "podAnnotations": annotationKey,
	"requests": resourceName, "limits": resourceName,
	"nodeSelector": good("kubernetes.io/os").or(labelKey.odd...),
}

// values holds each field's values, under Message.field or else under the field's name alone.
var values = map[string]pool{
	"labels": labelValue, "podLabels": labelValue, "selector": labelValue,
	"annotations": good("on", "auto").or(append([]any{"192.0.2.0/24, 2001:db8::/32", "192.0.2.1/24", "192.0.2.1"}, text.odd...)...), "podAnnotations": text,

	// Containers.
	"image":           good("app", "app:2", "registry.example.com:5000/team/app:v1.2").or("app@sha256:"+strings.Repeat("a", 64), "app:latest", "App", " app", "app:"),
	"containerName":   label("main", "proxy"),
	"Container.name":  label("proxy", "migrate", "logs", "agent", "warm"),
	"imagePullPolicy": oneOf("Always", "IfNotPresent"),
	"restartPolicy":   good("Always").or("Never", ""),
	"command":         text, "args": text, "workingDir": absolutePath,
	"requests": good("10m", 0.02, "0.03").or(oddQuantities...),
	"limits":   good(1, "2", "1500m").or(oddQuantities...),

	// Variables.
	"EnvVar.name": variableName, "prefix": variableName, "value": text,
	"KeySelector.name":         objectName(Config),
	"OptionalReference.name":   objectName(Config),
	"key":                      good(ConfigKey).or(".", "..", "..a", ".a", "a/b", long(253), long(254), ""),
	"FieldSelector.apiVersion": oneOf("v1"),
	"fieldPath": good("metadata.name", "status.podIP", "metadata.labels['tier']").or(
		"status.hostIPs", "spec.nodeName", "spec.host", "metadata.labels", "metadata.labels['']", "metadata.annotations['A/b']",
		"metadata.labels['"+domain(253)+"/a']", "metadata.labels['"+domain(254)+"/a']"),
	"ResourceFieldSelector.resource": good("limits.cpu", "requests.memory").or("limits.ephemeral-storage", "limits.hugepages-2Mi", "cpu"),
	"divisor":                        good(1, "1m", "1Mi").or(0, "1000m", "1024Ki", 1000, "1e3", 1024, "1Ei", 2, ""),

	// Probes and hooks.
	"port": portOrName, "GRPCAction.port": portNumber, "GRPCAction.service": text,
	"HTTPGetAction.path":  good("/", "/healthz").or(text.odd...),
	"host":                good("localhost").or(text.odd...),
	"scheme":              oneOf("HTTP", "HTTPS"),
	"HTTPHeader.name":     good("Accept", "X-Probe").or("-", "a_b", "a b", ""),
	"initialDelaySeconds": count(0, 1), "timeoutSeconds": count(1, 5), "periodSeconds": count(1, 2),
	"successThreshold": count(1), "failureThreshold": count(3),
	"terminationGracePeriodSeconds": count(1, 5),
	"seconds":                       good(1).or(0, 5, 30, 31),

	// Privileges.
	"runAsUser": userID, "runAsGroup": userID, "fsGroup": userID, "supplementalGroups": userID,
	"add": capability, "drop": capability,
	"fsGroupChangePolicy":  oneOf("Always", "OnRootMismatch"),
	"SecurityProfile.type": oneOf("RuntimeDefault", "Unconfined", "Localhost"),
	"localhostProfile":     relativePath,
	"user":                 text, "role": text, "level": text, "SELinuxOptions.type": text,
	"Sysctl.name": good("net.ipv4.tcp_syncookies", "kernel.shm_rmid_forced").or("net/ipv4/tcp_syncookies", "a", "a..b", "A", long(253), long(254)),

	// Pods.
	"serviceAccountName":   objectName(ServiceAccount),
	"ObjectReference.name": objectName(Config),
	"nodeSelector":         good("linux").or(labelValue.odd...),
	"Toleration.key":       labelKey, "Toleration.value": labelValue,
	"operator":          oneOf("Equal", "Exists"),
	"effect":            oneOf("NoSchedule", "PreferNoSchedule", "NoExecute"),
	"tolerationSeconds": count(300),
	// Only the cluster checks a patch, so these are all sound.
	"podPatch": good(
		json.RawMessage(`{}`),
		json.RawMessage(`{"enableServiceLinks": false, "hostname": "fixed"}`),
		json.RawMessage(`{"topologySpreadConstraints": null}`),
		json.RawMessage(`{"hostAliases": [{"ip": "192.0.2.1", "hostnames": ["db"]}]}`),
		json.RawMessage(`{"containers": [{"name": "patched", "image": "app", "args": ["<&>"], "resources": {"limits": {"cpu": 0.5}}}]}`),
	),

	// Volumes and data.
	"Volume.name": label("cache", "conf", "tmp"), "Storage.name": label("data", "wal"), "VolumeMount.name": label("cache", "conf", "tmp", "data"),
	"mountPath": absolutePath, "File.path": absolutePath, "subPath": relativePath, "KeyToPath.path": relativePath,
	"secretName": objectName(Config), "ConfigMapVolume.name": objectName(Config), "claimName": objectName(Claim),
	"defaultMode": fileMode, "mode": fileMode,
	"medium":       good("Memory").or("HugePages", ""),
	"sizeLimit":    good("64Mi").or(oddQuantities...),
	"size":         good("1Gi", 2000000000).or(oddQuantities...),
	"storageClass": objectName("simulated"),
	"content":      text,

	// Jobs.
	"Job.name":     label("backup", "report", "sweep"),
	"schedule":     good("0 3 29 2 *", "@yearly").or("* * * * *", "@every 1h", "@every -1s", "0 0 31 2 *", "? ? ? JAN mon", " 0 3 * * * ", "* * * * * *", "60 * * * *", "TZ=UTC", "@"),
	"timeZone":     good("Europe/Paris", "UTC").or("Etc/GMT+5", "EST5EDT", "Local", "utc", "Europe", "Europe/Paris/", "Europe/./Paris", "posix/UTC", "localtime", ""),
	"backoffLimit": count(0, 3), "activeDeadlineSeconds": count(600), "PreDeploy.timeoutSeconds": count(600),

	// Network.
	"Port.name": portName, "ContainerPort.name": portName, "containerPort": portNumber, "servicePort": portNumber,
	"protocol":        oneOf("TCP", "TCP", "UDP", "SCTP"),
	"servicePortName": label("http", "public", "tcp-80"),
	"appProtocol":     good("http", "kubernetes.io/h2c").or(labelKey.odd...),
	// Which node ports exist is the cluster's choice, so these keep to those of the tests' cluster.
	// They lie apart, as a dry run gives a port that asks for none the one after the last.
	"nodePort":              good(30000, 30020, 30039).or(0, 65536),
	"Service.name":          label("front"),
	"Service.type":          good("ClusterIP", "NodePort", "LoadBalancer").or("ExternalName", ""),
	"sessionAffinity":       oneOf("None", "ClientIP"),
	"externalTrafficPolicy": oneOf("Cluster", "Local"), "internalTrafficPolicy": oneOf("Cluster", "Local"),
	"loadBalancerSourceRanges": good("192.0.2.0/24", "2001:db8::/32").
		or("0.0.0.0/0", "192.0.2.1/24", "192.0.2.1", " 192.0.2.0/24", "192.0.02.0/24", "::ffff:192.0.2.0/120", "2001:DB8:0::/32", ""),
	"Route.host": good("shop.example.com", "example.org").
		or("*.example.com", "*.com", "*", "*.1", "a", "192.0.2.1", "1.2.3.a", "A.com", "a.com.", "a.com:80", domain(253), domain(254), "*."+domain(251)),
	"Route.path": good("/", "/api", "/api/v1").
		or("/api/", "api", "//", "/a/./b", "/a/..", "/..a", "/a%20b", "/a%2Fb", "/%", "/a#b", "/a?b", "/*", "/(a)+$", "/é", "/"+long(1023), "/"+long(1024), ""),
	"tlsSecret": objectName(Config),

	// Scale and rollouts.
	"replicas": count(0, 1, 1, 3), "minReplicas": count(1, 2), "maxReplicas": count(1, 3),
	"cpuUtilization": count(50, 200), "memoryUtilization": count(70),
	"strategy": oneOf("RollingUpdate", "Recreate"),
	"maxSurge": countOrPercentage, "maxUnavailable": countOrPercentage,
	"minReadySeconds": count(0, 1), "deadlineSeconds": count(300),
	"readyWhen": oneOf("Listening", "Started"), "drainSeconds": count(0, 1),

	// Canaries.
	"percent": good(10, 50).or(0, 1, 100, 101), "pauseSeconds": count(0, 60), "warmUpSeconds": count(0, 60),
	"intervalSeconds": count(1, 15), "failureLimit": count(3), "onNoData": oneOf("Hold", "Pass"),
	"CanaryCheck.name": label("errors", "latency", "saturation"),
	"query":            good("vector(0)", `sum(up{pod=~"$pods"})`).or("$pods", `"$other"`, `"`, ""),
	"min":              good(0, 0.5).or(-1e300, 1e-7, "NaN"), "max": good(1, 2.5).or(1e19, 1e21, "Infinity"),

	// Dependencies.
	"appService":                   label("db"),
	"ResourceCondition.apiVersion": good("example.com/v1").or("v1", "a/b/c", "/v1", ""),
	"ResourceCondition.name":       objectName("db"),
	"kind":                         good("Database").or("a", "1", ""),
	"condition":                    good("Ready").or(labelKey.odd...),
}
