// Package node checks what a rollout does to an app's users. Its one table of cases runs on
// simulated nodes under make test, and on real ones under make test-node, so that the two
// cannot drift apart. Requests are sent only on real nodes; the pods are watched on both.
package node

import (
	"flag"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/reason"
)

var only = flag.String("only", "", "run only the cases that match this `pattern`")

type testCase struct {
	// name is part of the names of the case's environments and images.
	name string
	run  func(*trial)
}

// cases has the longest first. An app has only an image and a port, unless its case names more.
var cases = []testCase{
	{"updates-by-ingress", func(t *trial) { healthyUpdates(t, t.ingress) }},
	{"updates-by-gateway", func(t *trial) { healthyUpdates(t, t.gateway) }},
	{"migrations", migrations},
	{"tasks", tasks},
	{"canary", func(t *trial) { canaries(t, func() {}) }},
	{"wrong-port", badDeploy{
		tag: "sim-wrong-port", slow: true,
		reason: reason.NotListening, message: "8080",
	}.run},
	{"crash-after-ready", lateFault{
		fault:  "sim-crash",
		reason: reason.CrashLoop,
	}.run},
	{"sick-after-ready", lateFault{
		fault: "sim-unhealthy", spec: "livenessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 2, timeoutSeconds: 5}",
		reason: reason.ProbeFailing,
	}.run},
	{"registry-down", badDeploy{
		tag: "sim-registry-down", registry: "127.0.0.1:1", slow: true,
		reason: reason.ImagePullFailed, message: "connection refused",
	}.run},
	{"secret-crashes", crashingSecret},
	{"secret-rotation", rotationUnderLoad},
	{"moved-tag", movedTag},
	{"crash-after-5s", badDeploy{
		tag: "sim-crash-after-5s", takesTraffic: true,
		reason: reason.CrashLoop, message: "code 1", lastWords: "^starting up\n.* crash: the image tag is sim-crash-after-5s",
	}.run},
	{"out-of-memory", badDeploy{
		tag: "sim-oom-after-5s", spec: "resources: {limits: {memory: 48Mi}}", takesTraffic: true,
		reason: reason.OutOfMemory, message: "memory",
	}.run},
	{"exit-at-once", badDeploy{
		tag:    "sim-crash",
		reason: reason.CrashLoop, message: "code 1", lastWords: "^starting up\n.* crash: the image tag is sim-crash",
	}.run},
	{"crash-logs", crashLogs},
	{"followed-rollout", followedRollout},
	{"shell-and-port", shellAndPort},
	{"slow-listener", slowListener},
	{"canary-none", rollingFailure},
	{"mixed-images", mixedImages},
	{"failing-job", failingJob},
	{"bad-command", badDeploy{
		tag:    "sim-no-command",
		reason: reason.StartFailed, message: "no such file",
	}.run},
	{"missing-tag", badDeploy{
		tag:    "sim-pull-error",
		reason: reason.ImagePullFailed, message: "not found",
	}.run},
	{aloneCase, func(t *trial) { canaries(t, func() { t.killReconciler(t.T) }) }},
}

// aloneCase kills the reconciler, so it comes last and waits until the others have ended.
const aloneCase = "canary-killed"

// chosenCases fails if there are none, as a misspelt name must not pass.
func chosenCases(t *testing.T) []testCase {
	pattern, err := regexp.Compile(*only)
	require.NoError(t, err)
	chosen := slices.DeleteFunc(slices.Clone(cases), func(c testCase) bool { return !pattern.MatchString(c.name) })
	require.NotEmpty(t, chosen, "no case matches %s", pattern)
	return chosen
}
