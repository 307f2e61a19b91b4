package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
)

func TestApplySaysWhatChanged(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	for _, step := range []struct{ file, want string }{
		{web, "dev/web created, generation 1"},
		{web, "dev/web unchanged, generation 1"},
		{web + "labels: {team: shop}", "dev/web updated, generation 1"},
		{web + "  replicas: 5", "dev/web updated, generation 2"},
		{web, "dev/web unchanged, generation 2"},
	} {
		assert.Equal(t, step.want+" (dry run)\n", b.ok("apply -e dev -f - --dry-run", step.file))
		assert.Equal(t, step.want+"\n", b.ok("apply -e dev -f - --no-wait", step.file))
	}
}

func TestRacingAppliesCreateOnce(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	var applies []func(exit.Code) result
	for range 6 {
		applies = append(applies, b.start("apply -e dev -f - --no-wait", web))
	}
	var out strings.Builder
	for _, finish := range applies {
		out.WriteString(finish(exit.Success).out)
	}
	assert.Equal(t, 1, strings.Count(out.String(), "created"))
	assert.Equal(t, 5, strings.Count(out.String(), "unchanged"))
}

func TestOutputAppliesUnchanged(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("apply -e dev -f - --no-wait", web+`
  args: [no, 010, 1.10, "null", "", "a\nb\n", " a\n\tb", "\e[2J\u009b", "// 🚀,]"]
  resources: {requests: {cpu: "1", memory: 1000000000}}
  rollout: {maxSurge: 25%, maxUnavailable: 0}`)
	for _, line := range []string{"get web -e dev -o yaml", "get web -e dev -o json", "list -A -o yaml", "list -A -o json"} {
		assert.Equal(t, "dev/web unchanged, generation 1\n", b.ok("apply -f - --no-wait", b.ok(line, "")), line)
	}
}

func TestASavedFileDoesNotUndoALaterWrite(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("apply -e dev -f - --no-wait", web)
	edited := strings.Replace(b.ok("get web -e dev -o yaml", ""), "nginx:1.27", "nginx:1.28", 1)
	resource := fmt.Sprintf("{apiVersion: berth.dev/v1, kind: AppService, metadata: {name: web, annotations: {berth.dev/etag: %q}}, spec: {image: x}}", b.web().GetEtag())
	assert.Equal(t, "dev/web updated, generation 2\n", b.ok("apply -f - --no-wait", edited))
	assert.Equal(t, "dev/web unchanged, generation 2\n", b.ok("apply -f - --no-wait", edited), "applying again is safe")

	b.ok("deploy web -e dev --no-wait --image nginx:hotfix", "")
	for _, stale := range []string{edited, resource} {
		refusal := b.fails(exit.Error, "apply -e dev -f - --no-wait", "{name: other, spec: {image: x}}\n---\n"+stale)
		assert.Regexp(t, `<stdin>:\d+: .*etag.*: dev/web has changed since this file was saved.*\nNothing was applied`, refusal)
	}
	assert.Equal(t, "nginx:hotfix", b.web().GetSpec().GetImage())
	assert.Contains(t, b.ok("diff -f -", edited), "-  image: nginx:hotfix")
	assert.Contains(t, b.ok("apply -f - --no-wait", regexp.MustCompile(`(?m)^etag:.*`).ReplaceAllString(edited, "")), "updated")

	environment := b.ok("environment get dev -o yaml", "")
	b.ok("environment update dev --policy maxApps=5", "")
	assert.Contains(t, b.fails(exit.Error, "apply -f -", environment), "environments/dev has changed since")
}

func TestACustomResourceGoesOnlyToItsOwnNamespace(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	const resource = "apiVersion: berth.dev/v1\nkind: AppService\nmetadata:\n  name: web\n  namespace: prod\nspec: {image: x}"
	for _, command := range []string{"apply --no-wait", "diff", "release create --no-wait", "release plan"} {
		assert.Contains(t, b.fails(exit.Usage, command+" -e dev -f -", resource), `<stdin>:5: metadata.namespace: is "prod", but environment "dev" has the namespace "dev"`)
	}
	assert.Contains(t, b.ok("apply --no-wait -e prod -f -", resource), "prod/web created")
	const shop = "{kind: Environment, name: shop-eu, cluster: local, namespace: shop}\n---\n"
	assert.Contains(t, b.ok("apply --no-wait -e shop-eu -f -", shop+strings.Replace(resource, "prod", "shop", 1)), "shop-eu/web created")
}

func TestOnlyAFileThatSaysSoEndsAFreeze(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	const dev = "kind: Environment\nname: dev\ncluster: local\n"
	b.ok("environment update dev --policy frozen=true", "")
	for _, step := range []struct{ addition, want string }{
		{"", "unchanged, and stays frozen"},
		{"policy: {maxApps: 3, frozen: ~}", "updated, and stays frozen"},
		{"policy: {frozen: false}", "updated, and no longer frozen"},
	} {
		assert.Contains(t, b.fails(exit.Usage, "deploy web -e dev --no-wait --image x", ""), "frozen")
		assert.Contains(t, b.ok("apply -f -", dev+step.addition), "environments/dev "+step.want)
	}
	b.ok("deploy web -e dev --no-wait --image x", "")
}

func TestChangingOneRoutingSettingKeepsTheOthers(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("environment update dev --drain-seconds 30 --ingress-class public", "")
	b.ok("environment update dev --gateway edge", "")
	assert.Regexp(t, `Age: +\w+\nGateway: +edge\nDrain: +30s\n`, b.ok("environment get dev", ""))
}

func TestApplyWritesADependencyBeforeWhatWaitsForIt(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	assert.Regexp(t, `(?s)/db .*/api .*/web `, b.ok("apply -e dev -f - --no-wait", `
- {name: web, spec: {image: x, dependsOn: [{appService: api}]}}
- {name: api, spec: {image: x, dependsOn: [{appService: db}, {appService: elsewhere}]}}
- {name: db, spec: {image: x}}`))
}

func TestApplyIsAllOrNothing(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	for second, want := range map[string]string{
		"name: api\nspec:\n  imge: x":                               `<stdin>:7: spec.imge: is not a known field; did you mean "image"?`,
		"name: api\nspec:\n  image: x\n  replicas: 1":               "<stdin>:8: spec.replicas: is 1, and policy.minReplicas",
		"name: My_App\nspec: {image: x}":                            `<stdin>:5: name: the id "My_App"`,
		"name: environments/prod/appServices/web\nspec: {image: x}": "<stdin>:5: name: web is already defined at <stdin>:1",
		"name: environments/dev/appServices/api\nspec: {image: x}":  `is in environment "dev", but -e`,
		`"\e[2J": 1`: `<stdin>:5: \u001b[2J: is not a known field`,
	} {
		assert.Contains(t, b.fails(exit.Usage, "apply -e prod -f - --no-wait", web+"---\n"+second), want)
	}
	assert.Equal(t, "[]\n", b.ok("list -A -o json", ""))
}

func TestApplyOrdersASetAndChecksItUnderItsOwnPolicy(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	set := func(replicas int) string {
		return fmt.Sprintf(`
- {name: environments/qa/appServices/web, spec: {image: x, replicas: %d}}
- {kind: Environment, name: qa, cluster: eu, policy: {minReplicas: 3}}
- {kind: Cluster, name: eu}`, replicas)
	}
	assert.Contains(t, b.fails(exit.Usage, "apply -f - --no-wait", set(2)), "<stdin>:2: spec.replicas: is 2, and policy.minReplicas")
	b.fails(exit.Error, "cluster get eu", "")
	assert.Equal(t, "clusters/eu created\nenvironments/qa created\nqa/web created, generation 1\n", b.ok("apply -f - --no-wait", set(3)))

	loosened := strings.Replace(set(1), "minReplicas: 3", "minReplicas: 1", 1)
	assert.Equal(t, "clusters/eu unchanged\nenvironments/qa updated\nqa/web updated, generation 2\n", b.ok("apply -f - --no-wait", loosened))
	assert.Contains(t, b.fails(exit.Usage, "apply -f - --no-wait", set(2)), "policy.minReplicas asks for at least 3")
	assert.Contains(t, b.ok("environment get qa", ""), "minReplicas=1")
}

func TestApplyFindsClashesWithinASet(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("apply -e dev -f - --no-wait", "{name: stored, spec: {image: x, dependsOn: [{appService: a}]}}")
	before := b.ok("export -A --with-environments", "")
	const routed = "spec: {image: x, ports: [{containerPort: 80}], routes: [{host: example.com}]}}\n"
	for set, want := range map[string]string{
		"- {name: a, " + routed + "- {name: b, " + routed: "<stdin>:2: spec.routes[0]: dev/a at <stdin>:1 has the route example.com too",
		`- {name: a, spec: {image: x, dependsOn: [{appService: b}]}}
- {name: b, spec: {image: x, dependsOn: [{appService: stored}]}}`: "closes a cycle, a → b → stored → a",
		`- {kind: Environment, name: a, cluster: local}
- {kind: Environment, name: b, cluster: local, namespace: a}`: "<stdin>:2: namespace: environments/a at <stdin>:1 has the namespace a too",
		`- {kind: Environment, name: dev, cluster: local, policy: {maxApps: 2}}
- {name: a, spec: {image: x}}
- {name: b, spec: {image: x}}`: "<stdin>:3: name: would be one app too many",
		`- {kind: Environment, name: dev, cluster: local, policy: {frozen: true}}
- {name: a, spec: {image: x}}`: "frozen",
		`- {kind: Cluster, name: eu}
- {kind: Environment, name: dev, cluster: eu}`: "<stdin>:2: cluster: never changes",
	} {
		assert.Contains(t, b.fails(exit.Usage, "apply -e dev -f - --no-wait", set), want)
	}
	assert.Equal(t, before, b.ok("export -A --with-environments", ""))
}
