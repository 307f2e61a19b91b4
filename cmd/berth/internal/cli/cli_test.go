package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
)

func TestUsageErrors(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	for line, want := range map[string]string{
		"aply":                                "Did you mean this?\n  apply",
		"get":                                 "berth get lacks the argument NAME",
		"get web --colour":                    "unknown flag",
		"get web -e dev -o xml":               "use table, json or yaml",
		"scale web -e dev":                    "[replicas min max] is required",
		"scale web many":                      "replicas must be a whole number",
		"cluster lst":                         `did you mean "list"?`,
		"list --server http://127.0.0.1:1 -A": "takes the host and port",
		"completion bsh":                      `did you mean "bash"?`,
		"get dev/apps/web":                    "use ID, ENVIRONMENT/ID or",
		"get dev/web -e prod":                 `is in environment "dev", but -e`,
		"get dev/":                            `the id ""`,
		"deploy web --port 8080:80":           `--port: "8080:80" is not a whole number; give the port that the container listens on`,
		"events --limit 70000":                `--limit: "70000" is out of range`,
		"exec web ls":                         "put -- before the command",
		"get web -e Dev":                      `the environment "Dev"`,
		"wait web --timeout 60":               "such as 90s",
		"apply web.yaml":                      "-f web.yaml",
		"apply -e dev":                        "no files given",
		"apply -e dev -f none.yml":            "none.yml: ",
		"get web":                             "add -e ENVIRONMENT or set BERTH_ENVIRONMENT\nEnvironments: dev, prod",
		"list":                                "Environments: dev, prod",
		"apply -f - --no-wait":                "Environments: dev, prod",
	} {
		assert.Contains(t, b.fails(exit.Usage, line, web), want)
	}
}

func TestUnknownEnvironment(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	for _, line := range []string{"list -e qa", "apply -e qa -f - --no-wait"} {
		assert.Contains(t, b.fails(exit.Error, line, web), "environments/qa ")
	}
}

func TestVariablesStandInForFlags(t *testing.T) {
	b := startBerth(t)
	t.Setenv("BERTH_SERVER", b.address)
	t.Setenv("BERTH_ENVIRONMENT", "prod")
	t.Setenv("BERTH_OUTPUT", "json")
	r := run(t.Context(), web, "apply", "-f", "-", "-e", "dev", "--no-wait")
	assert.Equal(t, "dev/web created, generation 1\n", r.err)
	assert.Contains(t, r.out, `"name": "environments/dev/appServices/web"`)
}

func TestServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	silent := listen(t)
	t.Cleanup(func() { _ = silent.Close() })
	r := run(t.Context(), "", "list", "-A", "--server", silent.Addr().String())
	assert.Equal(t, exit.Error, r.code)
	assert.Contains(t, r.err, "cannot reach a Berth server at "+silent.Addr().String())
}

func TestVersion(t *testing.T) {
	t.Parallel()
	assert.Contains(t, run(t.Context(), "", "--version").out, "berth version ")
}
