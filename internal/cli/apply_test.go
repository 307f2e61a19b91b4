package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/internal/cli"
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
		assert.Equal(t, step.want+"\n", b.ok("apply -e dev -f -", step.file))
	}
}

func TestRacingAppliesCreateOnce(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	var applies []func(cli.ExitCode) result
	for range 6 {
		applies = append(applies, b.start("apply -e dev -f -", web))
	}
	var out strings.Builder
	for _, finish := range applies {
		out.WriteString(finish(cli.ExitSuccess).out)
	}
	assert.Equal(t, 1, strings.Count(out.String(), "created"))
	assert.Equal(t, 5, strings.Count(out.String(), "unchanged"))
}

func TestOutputAppliesUnchanged(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("apply -e dev -f -", web+`
  args: [no, 010, 1.10, "null", "", "a\nb\n", " a\n\tb", "\e[2J\u009b", "// 🚀,]"]
  resources: {requests: {cpu: "1", memory: 1000000000}}
  rollout: {maxSurge: 25%, maxUnavailable: 0}`)
	for _, line := range []string{"get web -e dev -o yaml", "get web -e dev -o json", "list -A -o yaml", "list -A -o json"} {
		assert.Equal(t, "dev/web unchanged, generation 1\n", b.ok("apply -f -", b.ok(line, "")), line)
	}

	saved := b.ok("get web -e dev -o yaml", "")
	b.ok("apply -e dev -f -", web)
	assert.Equal(t, "dev/web updated, generation 3\n", b.ok("apply -f -", saved), "a saved etag must not block")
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
		assert.Contains(t, b.fails(cli.ExitUsage, "apply -e prod -f -", web+"---\n"+second), want)
	}
	assert.Equal(t, "[]\n", b.ok("list -A -o json", ""))
}
