package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/releases"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "patch.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestOneApplyMovesAHostAndTurnsADependencyRound(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	set := func(routed, other string) string {
		return fmt.Sprintf(`
- {name: %s, spec: {image: x, ports: [{containerPort: 80}], routes: [{host: example.com}], dependsOn: [{appService: %s}]}}
- {name: %[2]s, spec: {image: x}}`, routed, other)
	}
	b.ok("apply -e dev -f - --no-wait", set("a", "b"))
	assert.Equal(t, "dev/a updated, generation 2\ndev/b updated, generation 2\n", b.ok("apply -e dev -f - --no-wait", set("b", "a")))
	assert.Contains(t, b.fails(exit.Usage, "apply -e dev -f - --no-wait", set("c", "d")), "<stdin>:2: spec.routes[0]: example.com is already served")
	b.fails(exit.Error, "get dev/d", "")
}

func TestALargeApplySaysHowItWasSplit(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	var set strings.Builder
	for n := range 203 {
		fmt.Fprintf(&set, "- {name: app-%d, spec: {image: x}}\n", n)
	}
	applied := b.start("apply -e dev -f - --no-wait --request-id big", set.String())(exit.Success)
	assert.Contains(t, applied.err, "2 releases, each all or nothing:\n  1: 200 apps, from dev/app-0 to dev/app-199\n  2: 3 apps, from dev/app-200 to dev/app-202\n")
	assert.Equal(t, 203, strings.Count(applied.out, "created"))
	// The second release is missing now, as if the command had been stopped before it.
	repeat := regexp.MustCompile(`app-(20\d)`).ReplaceAllString(set.String(), "late-$1")
	assert.Equal(t, 3, strings.Count(b.ok("apply -e dev -f - --no-wait --request-id big", repeat), "created"))
	assert.Contains(t, b.fails(exit.Usage, "restart -e dev --filter image=x", ""), "206 apps match, and a release holds at most 200")
}

func TestPatchesGoOnTopAndImagesCanBeKept(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	const base = "name: web\nlabels: {old: label}\nspec: {image: 'web:1', sidecars: [{name: proxy, image: 'proxy:1'}]}"
	for _, patch := range []string{"name: web\nlabels: {old: ~, version: 1.10}", "web:\n  labels: {old: ~, version: 1.10}", "labels: {old: ~, version: 1.10}"} {
		b.ok("apply -e dev -f - --no-wait --patch "+fileWith(t, patch), base)
		assert.Equal(t, map[string]string{"version": "1.10"}, b.web().GetLabels())
		b.ok("apply -e dev -f - --no-wait", base)
	}
	for patch, want := range map[string]string{
		"name: wbe\nspec: {replicas: 3}":  `patch.yaml:1: name: "wbe" is none of the apps`,
		"name: web\nspec:\n  replcas: 3":  "patch.yaml:3: spec.replcas: is not a known field",
		"name: web\nspec:\n  replicas: 1": "patch.yaml:3: spec.replicas: is 1, and policy.minReplicas",
		"name: web\nspec:\n  image: ~":    "spec.image",
	} {
		assert.Contains(t, b.fails(exit.Usage, "apply -e prod -f - --no-wait --patch "+fileWith(t, patch), base), want)
	}

	b.ok("deploy dev/web --image web:2 --no-wait", "")
	assert.Contains(t, b.ok("apply -e dev -f - --no-wait --keep-images", strings.Replace(base, "proxy:1", "proxy:0", 1)), "unchanged")
	b.ok("apply -e dev -f - --no-wait --keep-images", "{name: web, spec: {image: 'web:1', initContainers: [{name: setup, image: 'web:1'}]}}")
	assert.Equal(t, []string{"web:2", "web:2"}, []string{b.web().GetSpec().GetImage(), b.web().GetSpec().GetInitContainers()[0].GetImage()})
}

func TestAPatchThatAReleaseWouldNotUseIsRefused(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	create := "release create -e dev --no-wait --patch " + fileWith(t, "spec: {replicas: 6}")
	assert.Contains(t, b.fails(exit.Usage, create+" -f -", "changes: [{app: web, spec: {image: x}}]"), "--patch goes on top of files of apps")
	b.ok(create+" -f -", "{name: web, spec: {image: x}}")
	assert.EqualValues(t, 6, b.web().GetSpec().GetReplicas())
	assert.Contains(t, b.fails(exit.Usage, create+" --image web=y", ""), "--patch goes on top of files of apps")
}

func TestARequestIDRepeatsNoWrite(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	for _, line := range []string{"deploy dev/web --image a", "deploy dev/web --set-env A=b", "restart dev/web", "restart -e dev --filter image=a"} {
		line += " --no-wait --request-id " + strings.ReplaceAll(line, " ", "_")
		b.ok(line, "")
		etag := b.web().GetEtag()
		b.ok(line, "")
		assert.Equal(t, etag, b.web().GetEtag(), line)
	}
	assert.Equal(t, int32(4), b.web().GetGeneration())
	for range 2 {
		b.ok("environment create qa --cluster local --request-id qa", "")
	}
	assert.Contains(t, b.fails(exit.Error, "scale dev/web 3 --request-id qa", ""), "was used for a different request")
}

func TestTheDefaultTimeoutOfAReleaseOutlastsACanary(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	r, err := b.api.CreateRelease(t.Context(), &pb.CreateReleaseRequest{Release: &pb.Release{Changes: []*pb.Change{
		{App: "environments/dev/appServices/web", Spec: &pb.AppServiceSpec{Image: "x"}},
	}}})
	require.NoError(t, err)
	app := b.nextIntent()
	b.report(&pb.AppReport{Name: app.GetName(), Uid: app.GetUid(), News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
		State: pb.AppServiceStatus_PROGRESSING, ObservedGeneration: new(app.GetGeneration()),
		Replicas: &pb.ReplicaCounts{Desired: new(int32(2))}, Canary: &pb.CanaryStatus{State: pb.CanaryStatus_RUNNING},
	}}})
	testkit.Eventually(t, func(c *assert.CollectT) { require.NotNil(c, b.web().GetStatus().GetCanary()) })

	s := &session.Session{API: b.api, Print: &output.Printer{Out: io.Discard, Err: io.Discard}, HasTimeout: true}
	const timeout = 20 * time.Millisecond
	_, err = releases.Follow(t.Context(), s, r, pb.Release_SUCCEEDED, timeout)
	require.Equal(t, exit.TimedOut, exit.CodeOf(err), "a timeout that the user chose")

	s.HasTimeout = false
	patient, giveUp := context.WithCancel(t.Context())
	defer time.AfterFunc(25*timeout, giveUp).Stop()
	_, err = releases.Follow(patient, s, r, pb.Release_SUCCEEDED, timeout)
	require.Equal(t, exit.Interrupted, exit.CodeOf(err), "it waits for as long as its caller does")
}

func TestWritesOpenAReleaseWhereApprovalIsNeeded(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("deploy dev/web --image a --set-env A=b --label old=label --no-wait", "")
	b.ok("environment update dev --policy requiredApprovals=1", "")
	for line, want := range map[string]string{
		"deploy dev/web --image b --request-id once":     `+     spec.image: "b"`,
		"deploy dev/new --image b":                       "+ dev/new: create",
		"deploy dev/web --unset-env A --unset-label old": "-     labels[\"old\"]: \"label\"\n-     spec.env[\"A\"].value: \"b\"",
		"restart dev/web":                                "~ dev/web: restart (restarts pods)",
		"delete dev/web":                                 "- dev/web: delete",
		"apply -e dev -f -":                              `+     spec.image: "nginx:1.27"`,
	} {
		out := b.ok(line, web)
		assert.Contains(t, out, want)
		assert.Regexp(t, `Review it at http://127.0.0.1:\d+/releases/\w+\n`, out)
	}
	b.ok("deploy dev/web --image b --request-id once", "")
	assert.Equal(t, 6, strings.Count(b.ok("release list -e dev", ""), "AWAITING_APPROVAL"))
	assert.Contains(t, b.fails(exit.TimedOut, "deploy dev/web --image c --wait --timeout 0", ""), "has 0 of 1 approvals")
	assert.Equal(t, int32(1), b.web().GetGeneration())
}

func TestAPlanInMarkdownKeepsUsersTextAsText(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("cluster mark-gone local --yes", "")
	comment := b.ok("release plan -e dev -f - -o markdown", `
name: web
annotations: {note: "x\n`+"`````"+`\n@everyone <img src=x>\r`+"```"+`\e[2J"}
spec: {image: x, env: [{name: PASSWORD, value: hunter2}]}`)
	parts := strings.Split(comment, "\n``````")
	require.Len(t, parts, 3, comment)
	assert.Contains(t, parts[1], "@everyone")
	assert.NotRegexp(t, "@everyone|<img", parts[0]+parts[2])
	assert.NotRegexp(t, "hunter2|\r|\x1b", comment)
}

func TestAReleaseFileIsBlamedByLine(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	for file, want := range map[string]string{
		"changes:\n- app: web\n  imge: x":                                   `<stdin>:3: changes[0].imge: is not a known field; did you mean "image"?`,
		"changes:\n- app: prod/web\n  spec:\n    image: x\n    replicas: 1": "<stdin>:5: changes[0].spec.replicas: is 1, and policy.minReplicas",
		"changes:\n- app: Web\n  image: x":                                  "<stdin>:2: changes[0].app: the id",
		"changes: []":                                                       "<stdin>:1: changes:",
		"changes: [{app: web, image: x}]\n---\n" + web:                      "must then be the only document",
	} {
		assert.Contains(t, b.fails(exit.Usage, "release create -e dev -f -", file), want)
	}
}
