//go:build web

package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/issuer"
	"berth.dev/berth/test/harness"
)

// recipe returns the file of the manual whose first line names it.
func recipe(t *testing.T, name string) string {
	manual, err := os.ReadFile("../../docs/recipes.md")
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(manual), "```yaml\n# "+name+"\n")
	require.True(t, found, "the manual has no %s", name)
	file, _, _ := strings.Cut(rest, "```")
	return file
}

var placeholder = regexp.MustCompile(`\$\{\{? ?([\w.]+) ?\}\}?`)

// fill decodes a recipe into target, with the values that are known so far filled in.
func fill(t *testing.T, name string, values map[string]string, target any) {
	filled := placeholder.ReplaceAllStringFunc(recipe(t, name), func(match string) string {
		return values[placeholder.FindStringSubmatch(match)[1]]
	})
	require.NoError(t, yaml.Unmarshal([]byte(filled), target))
}

type backstageProxy struct {
	Target                         string
	Headers                        map[string]string
	AllowedMethods, AllowedHeaders []string
}

type backstageRequest struct {
	Method, Path    string
	Params, Headers map[string]string
	Body            json.RawMessage
}

func (p backstageProxy) send(t *testing.T, request backstageRequest) testkit.Response {
	require.Contains(t, p.AllowedMethods, request.Method)
	headers := []string{"Authorization", p.Headers["Authorization"]}
	for name, value := range request.Headers {
		if name == "Content-Type" || slices.Contains(p.AllowedHeaders, name) {
			headers = append(headers, name, value)
		}
	}
	query := url.Values{}
	for name, value := range request.Params {
		query.Set(name, value)
	}
	target := strings.Replace(request.Path, "/proxy/berth", p.Target, 1) + "?" + query.Encode()
	return testkit.Call(t, request.Method, target, string(request.Body), headers...)
}

func (s stack) testBackstage(t *testing.T) {
	values := map[string]string{
		"BERTH_URL": s.guarded, "BERTH_TOKEN": harness.Token, "context.task.id": "a-task", "user.ref": "user:default/ada",
		"parameters.name": "portal", "parameters.environment": "dev", "parameters.image": "nginx:1.27", "parameters.port": "80",
	}
	var config struct {
		Proxy struct{ Endpoints map[string]backstageProxy }
	}
	fill(t, "app-config.yaml", values, &config)
	step := func(i int) testkit.Response {
		var template struct {
			Spec struct {
				Steps []struct{ Input backstageRequest }
			}
		}
		fill(t, "template.yaml", values, &template)
		return config.Proxy.Endpoints["/berth"].send(t, template.Spec.Steps[i].Input)
	}

	app := step(0).App(t)
	require.Equal(t, app.GetUid(), step(0).App(t).GetUid(), "a task that is run again")
	const output = "steps.create.output.body."
	values[output+"name"], values[output+"uid"], values[output+"generation"] = app.GetName(), app.GetUid(), fmt.Sprint(app.GetGeneration())
	var waited pb.WaitAppServiceResponse
	step(1).Into(t, &waited)
	require.Equal(t, pb.WaitAppServiceResponse_READY, waited.GetOutcome())
}

func (s stack) testGitHubActions(t *testing.T) {
	file := recipe(t, ".github/workflows/deploy.yml")
	output, err := run(t, nil, "actionlint", harness.File(t, file))
	require.NoError(t, err, output)

	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	require.NoError(t, yaml.Unmarshal([]byte(file), &workflow))
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer request-token", r.Header.Get("Authorization"))
		claims := issuer.Claims{"aud": r.FormValue("audience"), "repository": "acme/shop", "ref": "refs/heads/main"}
		fmt.Fprintf(w, `{"value": %q}`, s.github.Sign(claims))
	}))
	defer tokens.Close()
	deploy := func(image string) (string, error) {
		return run(t, []string{
			"PATH=" + s.bin + ":" + os.Getenv("PATH"), "XDG_CONFIG_HOME=" + t.TempDir(), "BERTH_SERVER=" + s.grpc, "IMAGE=" + image,
			"ACTIONS_ID_TOKEN_REQUEST_URL=" + tokens.URL + "?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=request-token",
		}, "bash", "-eo", "pipefail", "-c", workflow.Jobs["deploy"].Steps[0].Run)
	}

	output, err = deploy("nginx:1.27")
	require.NoError(t, err, output)
	output, err = deploy("nginx:sim-crash")
	require.Error(t, err, output)
	require.Contains(t, output, "CRASH_LOOP")
}
