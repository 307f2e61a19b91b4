//go:build web

package integrations_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/issuer"
)

const (
	actionPage = "github-actions.md"
	actionPath = ".github/actions/berth"
	// manualServer is the server's URL in the manual, and so the audience that the server trusts.
	manualServer = "https://berth.example.com"
)

// inputs is a step's with.
type inputs = map[string]string

// runner stands in for GitHub's runner, in a repository that has the action and the manual's workflows.
type runner struct {
	repository, server string
	github             *issuer.Issuer
	// claims describe the job. Without any, it may not ask for an ID token.
	claims issuer.Claims
	action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{}
		Runs    struct{ Main string }
	}
}

func newRunner(t *testing.T, github *issuer.Issuer, server string) runner {
	r := runner{repository: t.TempDir(), server: server, github: github}
	runIn(t, r.repository, "git", "init", "--quiet")
	runIn(t, r.repository, "cp", packed(t, "berth-github-action"), ".")
	runIn(t, r.repository, "sh", "-ec", blockOf(t, actionPage, "sh", "mkdir"))
	for _, file := range []string{".github/workflows/deploy.yml", ".github/workflows/preview.yml", "release.yaml"} {
		writeFile(t, filepath.Join(r.repository, file), blockOf(t, actionPage, "yaml", "# "+file))
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, filepath.Join(r.repository, actionPath, "action.yml"))), &r.action))
	return r
}

// as returns the runner of a job whose ID token has these claims.
func (r runner) as(claims issuer.Claims) runner {
	r.claims = claims
	return r
}

// step returns the inputs of a step in one of the manual's workflows, for a commit of pull request 42.
func (r runner) step(t *testing.T, workflow, id, commit string) inputs {
	text := readFile(t, filepath.Join(r.repository, ".github/workflows", workflow+".yml"))
	text = strings.NewReplacer("${{ github.sha }}", commit, "${{ github.event.number }}", "42").Replace(text)
	var parsed struct {
		Jobs map[string]struct {
			Steps []struct {
				ID   string
				With inputs
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
	for _, step := range parsed.Jobs[workflow].Steps {
		if step.ID == id {
			delete(step.With, "server")
			return step.With
		}
	}
	require.FailNow(t, "the manual has no step "+id)
	return nil
}

// result is what the runner has once a step has ended.
type result struct {
	failed       bool
	log, summary string
	outputs      map[string]string
	// tokens counts the ID tokens that the step asked for.
	tokens int32
}

var output = regexp.MustCompile(`(?s)(\S+)<<ghadelimiter\S+\n(.*?)\nghadelimiter\S+\n`)

func (r runner) run(t *testing.T, with inputs) result {
	files := t.TempDir()
	outputFile, summaryFile := filepath.Join(files, "output"), filepath.Join(files, "summary")
	writeFile(t, outputFile, "")
	writeFile(t, summaryFile, "")
	command := exec.CommandContext(testkit.Context(t), "node", filepath.Join(actionPath, r.action.Runs.Main))
	command.Dir = r.repository
	command.Env = append(r.inputVariables(t, with),
		"PATH="+os.Getenv("PATH"), "GITHUB_OUTPUT="+outputFile, "GITHUB_STEP_SUMMARY="+summaryFile,
		"GITHUB_SERVER_URL=https://github.com", "GITHUB_REPOSITORY=acme/shop", "GITHUB_RUN_ID=7", "GITHUB_ACTOR=ada", "GITHUB_SHA=0123456789abcdef")
	var tokens atomic.Int32
	if r.claims != nil {
		endpoint := httptest.NewServer(r.tokenEndpoint(t, &tokens))
		defer endpoint.Close()
		command.Env = append(command.Env, "ACTIONS_ID_TOKEN_REQUEST_URL="+endpoint.URL+"?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=request-token")
	}

	log, err := command.CombinedOutput()
	got := result{failed: err != nil, log: string(log), summary: readFile(t, summaryFile), outputs: map[string]string{}, tokens: tokens.Load()}
	for _, match := range output.FindAllStringSubmatch(readFile(t, outputFile), -1) {
		require.Contains(t, r.action.Outputs, match[1], "action.yml must declare every output")
		got.outputs[match[1]] = match[2]
	}
	return got
}

func (r runner) inputVariables(t *testing.T, with inputs) (variables []string) {
	all := inputs{}
	for name, input := range r.action.Inputs {
		all[name] = input.Default
	}
	all["server"], all["audience"] = r.server, manualServer
	maps.Copy(all, with)
	for name, value := range all {
		require.Contains(t, r.action.Inputs, name)
		variables = append(variables, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	return variables
}

func (r runner) tokenEndpoint(t *testing.T, count *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		assert.Equal(t, "Bearer request-token", request.Header.Get("Authorization"))
		count.Add(1)
		claims := issuer.Claims{"aud": request.FormValue("audience"), "repository": "acme/shop"}
		maps.Copy(claims, r.claims)
		fmt.Fprintf(w, `{"value": %q}`, r.github.Sign(claims))
	}
}

// succeeds runs a step that must succeed with an outcome.
func (r runner) succeeds(t *testing.T, outcome string, with inputs) result {
	t.Helper()
	got := r.run(t, with)
	require.False(t, got.failed, got.log)
	require.Equal(t, outcome, got.outputs["outcome"], got.log)
	return got
}

// fails runs a step that must fail with an outcome.
func (r runner) fails(t *testing.T, outcome string, with inputs) result {
	t.Helper()
	got := r.run(t, with)
	require.True(t, got.failed, got.log)
	require.Equal(t, outcome, got.outputs["outcome"], got.log)
	require.Contains(t, got.log, "::error::")
	return got
}
