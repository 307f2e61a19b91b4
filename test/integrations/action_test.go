//go:build web

package integrations_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/issuer"
	"berth.dev/berth/test/harness"
)

// pipeline is a site, and the runners of a push to main and of a pull request.
type pipeline struct {
	site
	push, pullRequest runner
}

func TestGitHubAction(t *testing.T) {
	github := issuer.New(t)
	trust := strings.Replace(blockOf(t, actionPage, "yaml", "# oidc.yaml"), "https://token.actions.githubusercontent.com", github.URL, 1)
	s := startSite(t, "--oidc-config", harness.File(t, trust))
	r := newRunner(t, github, s.REST)
	p := pipeline{s, r.as(issuer.Claims{"ref": "refs/heads/main"}), r.as(issuer.Claims{"event_name": "pull_request"})}

	t.Run("the manual's workflows fit the action", func(t *testing.T) { runIn(t, r.repository, "actionlint") })
	t.Run("a deploy ends with the app's address", p.testDeploy)
	t.Run("a failed deploy shows the container's last lines", p.testFailedDeploy)
	t.Run("a wait that runs out fails, and renews its token meanwhile", p.testTimeout)
	t.Run("a bad step says what is wrong and changes nothing", p.testBadSteps)
	t.Run("a plan hides values and stores nothing", p.testPlan)
	t.Run("a release ships all its apps or none", p.testRelease)
	t.Run("a deploy that needs approval opens a release", p.testApproval)
	t.Run("a preview is opened, updated and closed", p.testPreview)
}

func (s site) app(t *testing.T, environment, id string) *pb.AppService {
	return s.Call(http.MethodGet, "/v1/environments/"+environment+"/appServices/"+id, "").App(t)
}

func (p pipeline) testDeploy(t *testing.T) {
	got := p.push.succeeds(t, "READY", p.push.step(t, "deploy", "deploy", "one"))
	require.Equal(t, "ghcr.io/acme/web:one", p.app(t, "prod", "web").GetSpec().GetImage())
	require.Equal(t, "http://prod.example.com", strings.TrimSuffix(got.outputs["url"], "/"))
	require.Contains(t, got.outputs["addresses"], `{"prod/web":["http://prod.example.com`)
	require.Contains(t, got.summary, `<a href="http://prod.example.com`)
	require.Equal(t, "Commit 0123456, run by ada: https://github.com/acme/shop/actions/runs/7", p.lastMessage(t, "web"))

	const message = "$(touch ran) `touch ran`; \"quoted\" & <b>"
	p.push.as(nil).succeeds(t, "STORED", inputs{"token": harness.Token, "environment": "prod", "app": "web", "image": "nginx:1.28", "message": message, "wait": "false"})
	require.Equal(t, message, p.lastMessage(t, "web"))
	require.NoFileExists(t, filepath.Join(p.push.repository, "ran"))
}

func (p pipeline) lastMessage(t *testing.T, id string) string {
	var history pb.ListRevisionsResponse
	p.Call(http.MethodGet, "/v1/environments/prod/appServices/"+id+"/revisions", "").Into(t, &history)
	return history.GetRevisions()[0].GetMessage()
}

func (p pipeline) testFailedDeploy(t *testing.T) {
	p.Call(http.MethodPut, "/v1/environments/prod/appServices/crashes", `{"spec": {"image": "nginx:1.27"}}`).App(t)
	got := p.push.fails(t, "FAILED", inputs{"environment": "prod", "app": "crashes", "image": "nginx:sim-crash"})
	for _, text := range []string{got.log, got.summary} {
		require.Contains(t, text, "CRASH_LOOP")
		require.Contains(t, text, "| simulated crash")
	}
}

func (p pipeline) testTimeout(t *testing.T) {
	p.Call(http.MethodPut, "/v1/environments/prod/appServices/slow", `{"spec": {"image": "nginx:1.27", "rollout": {"minReadySeconds": 300}}}`).App(t)
	// The token claims a life of 10 seconds, and so is stale by the second wait. It ends later, to suit a slow machine.
	brief := p.push.as(issuer.Claims{"ref": "refs/heads/main", "iat": time.Now().Add(50 * time.Second).Unix(), "exp": time.Now().Add(time.Minute).Unix()})
	got := brief.fails(t, "TIMEOUT", inputs{"environment": "prod", "app": "slow", "image": "nginx:1.28", "timeout": "13s"})
	require.Contains(t, got.log, "Its rollout goes on")
	require.Greater(t, got.tokens, int32(1))
}

func (p pipeline) testBadSteps(t *testing.T) {
	before := p.app(t, "prod", "web").GetEtag()
	deploy := func(name, value string) inputs {
		with := inputs{"environment": "prod", "app": "web", "image": "nginx:never"}
		with[name] = value
		return with
	}
	file := func(content string) inputs { return inputs{"command": "release", "file": harness.File(t, content)} }
	for complaint, with := range map[string]inputs{
		"command must be one of":             deploy("command", "constructor"),
		"needs the input image":              deploy("image", ""),
		"does not take the input file":       deploy("file", "release.yaml"),
		"timeout must be a duration":         deploy("timeout", "10"),
		"server must start with https":       deploy("server", "http://berth.invalid"),
		"UNAUTHENTICATED":                    deploy("audience", "another"),
		"PERMISSION_DENIED":                  deploy("environment", "staging"),
		"NOT_FOUND":                          deploy("app", "wbe"),
		"names the app web twice":            {"command": "release", "environment": "prod", "images": "web=a\nweb=b"},
		"must be APP=IMAGE":                  {"command": "release", "environment": "prod", "images": "nginx:never"},
		"needs either the input file":        {"command": "release", "file": "release.yaml", "images": "web=a"},
		"or set the input environment":       {"command": "release", "images": "web=a"},
		"cannot read missing.yaml":           {"command": "release", "file": "missing.yaml"},
		"must hold one release":              file(""),
		"Map keys must be unique":            file("changes: []\nchanges: []"),
		"0644 is not a clear number":         file("changes: [{wave: 0644}]"),
		"Unresolved tag":                     file("message: !Ref other"),
		"is not a known field; did you mean": file("changes: [{app: environments/prod/appServices/web, imgae: a}]"),
		"Source contains multiple documents": file("changes: []\n---\nchanges: []"),
	} {
		require.Contains(t, p.push.fails(t, "ERROR", with).log, complaint)
	}
	require.Contains(t, p.push.as(nil).fails(t, "ERROR", deploy("app", "web")).log, "id-token: write")
	require.Equal(t, before, p.app(t, "prod", "web").GetEtag())
}

func (p pipeline) testPlan(t *testing.T) {
	before := p.app(t, "prod", "web")
	got := p.pullRequest.succeeds(t, "CHANGES", p.push.step(t, "preview", "plan", "two"))
	require.Contains(t, got.summary, "ghcr.io/acme/web:two")
	require.Contains(t, got.summary, "It replaces the pods")
	require.Contains(t, got.summary, "a cluster could not check it")

	p.push.server = p.open
	p.push.succeeds(t, "NO_CHANGES", inputs{"command": "plan", "environment": "prod", "images": "web=" + before.GetSpec().GetImage()})

	got = p.push.succeeds(t, "CHANGES", inputs{"command": "plan", "file": harness.File(t, `
changes:
  - app: environments/prod/appServices/web
    patch:
      annotations: {note: "</code><img src=x>"}
      spec: {env: [{name: PASSWORD, value: correct-horse}]}`)})
	require.Contains(t, got.summary, "1 of 1 apps would change</h3>")
	require.Contains(t, got.summary, "<em>hidden</em>")
	require.NotContains(t, got.summary+got.log, "correct-horse")
	require.Contains(t, got.summary, "img src=x")
	require.NotContains(t, got.summary, "<img")

	got = p.push.succeeds(t, "CHANGES", inputs{"command": "plan", "environment": "staging", "file": harness.File(t, `{"changes": [{"app": "web", "promote": "prod"}]}`)})
	require.Contains(t, got.summary, before.GetSpec().GetImage())

	got = p.push.fails(t, "REFUSED", inputs{"command": "plan", "environment": "prod", "images": "nowhere=nginx:1.27"})
	require.Contains(t, got.summary, "Problems of prod/nowhere")
	require.Equal(t, before.GetEtag(), p.app(t, "prod", "web").GetEtag())
}

func (p pipeline) testRelease(t *testing.T) {
	const message = "checkout v2"
	got := p.push.succeeds(t, "SUCCEEDED", inputs{"command": "release", "file": "release.yaml", "message": message})
	require.Equal(t, pb.AppServiceStatus_READY, p.app(t, "prod", "api").GetStatus().GetState())
	require.Contains(t, got.outputs["url"], "prod.example.com")
	var release pb.Release
	p.Call(http.MethodGet, "/v1/releases/"+got.outputs["release"], "").Into(t, &release)
	require.Equal(t, message, release.GetMessage())

	got = p.push.fails(t, "ROLLED_BACK", inputs{"command": "release", "environment": "prod", "images": "web=nginx:1.29\r\n\r\napi=nginx:sim-crash\r\n"})
	require.Contains(t, got.summary, "| simulated crash")
	require.Equal(t, "ghcr.io/acme/web:42", p.app(t, "prod", "web").GetSpec().GetImage())
}

func (p pipeline) testApproval(t *testing.T) {
	require := require.New(t)
	needApprovals := func(count int) {
		p.Call(http.MethodPatch, "/v1/environments/prod", fmt.Sprintf(`{"policy": {"requiredApprovals": %d}}`, count)).Into(t, new(pb.Environment))
	}
	needApprovals(1)
	defer needApprovals(0)
	var approver pb.Token
	p.Call(http.MethodPost, "/v1/tokens", `{"displayName": "approver", "grants": [{"role": "approver", "environment": "prod"}]}`).Into(t, &approver)
	decide := func(release, verb, message string) {
		testkit.Call(t, http.MethodPost, p.REST+"/v1/"+release+":"+verb, fmt.Sprintf(`{"message": %q}`, message), "Authorization", "Bearer "+approver.GetSecret()).Into(t, new(pb.Release))
	}

	with := p.push.step(t, "deploy", "deploy", "three")
	with["timeout"] = "1s"
	got := p.push.fails(t, "AWAITING_APPROVAL", with)
	require.Contains(got.summary, "Approvals for prod: 0 of 1")
	decide("releases/"+got.outputs["release"], "reject", "")

	// waitFor runs the step again, and decides on its release while it waits.
	waitFor := func(verb, message string) result {
		ended := make(chan result, 1)
		go func() {
			defer close(ended)
			ended <- p.push.run(t, p.push.step(t, "deploy", "deploy", "three"))
		}()
		var waiting pb.ListReleasesResponse
		require.EventuallyWithT(func(c *assert.CollectT) {
			p.Call(http.MethodGet, "/v1/releases?state=AWAITING_APPROVAL", "").Into(t, &waiting)
			assert.Len(c, waiting.GetReleases(), 1)
		}, testkit.Patience, 100*time.Millisecond)
		decide(waiting.GetReleases()[0].GetName(), verb, message)
		return <-ended
	}
	got = waitFor("reject", "no\n::warning::forged")
	require.True(got.failed)
	require.Equal("REJECTED", got.outputs["outcome"])
	require.NotRegexp(regexp.MustCompile(`(?m)^\s*::warning`), got.log)

	got = waitFor("approve", "")
	require.False(got.failed, got.log)
	require.Equal("ghcr.io/acme/web:three", p.app(t, "prod", "web").GetSpec().GetImage())
}

func (p pipeline) testPreview(t *testing.T) {
	for _, commit := range []string{"four", "five"} {
		got := p.pullRequest.succeeds(t, "READY", p.push.step(t, "preview", "open", commit))
		require.Contains(t, got.outputs["url"], "shop-pr-42.preview.example.com")
		require.Equal(t, "ghcr.io/acme/web:"+commit, p.app(t, "shop-pr-42", "web").GetSpec().GetImage())
	}

	closing := p.push.step(t, "preview", "close", "five")
	require.Contains(t, p.push.fails(t, "ERROR", closing).log, "PERMISSION_DENIED")
	got := p.push.fails(t, "ERROR", inputs{"command": "close-preview", "token": harness.Token, "environment": "staging", "preview": "dev"})
	require.Contains(t, got.log, "dev is not a preview of staging")

	p.pullRequest.succeeds(t, "CLOSED", closing)
	require.Eventually(t, func() bool {
		return p.Call(http.MethodGet, "/v1/environments/shop-pr-42", "").Code == http.StatusNotFound
	}, testkit.Patience, 100*time.Millisecond)
	p.pullRequest.succeeds(t, "CLOSED", closing)
}
