package test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
)

const requireProvider = `terraform {
  required_providers {
    berth = { source = "berth.dev/berth/berth" }
  }
}`

// workspace is a folder with a configuration and its state. In a configuration, ENV stands for the workspace's name.
type workspace struct {
	*testing.T
	name, dir string
	variables []string
}

// newWorkspace makes a test parallel.
func newWorkspace(t *testing.T, name string) *workspace {
	t.Parallel()
	w := &workspace{T: t, name: name, dir: t.TempDir()}
	w.variables = []string{"HOME=" + home, "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "BERTH_SERVER=" + server}
	w.save("provider.tf", requireProvider)
	w.ok("init")
	return w
}

// withEnvironment creates the workspace's environment outside Terraform.
func (w *workspace) withEnvironment() *workspace {
	_, err := api.CreateEnvironment(w.Context(), &pb.CreateEnvironmentRequest{EnvironmentId: w.name, Environment: &pb.Environment{Cluster: "local"}})
	require.NoError(w, err)
	return w
}

func (w *workspace) save(file, content string) {
	require.NoError(w, os.WriteFile(filepath.Join(w.dir, file), []byte(strings.ReplaceAll(content, "ENV", w.name)), 0o600))
}

func (w *workspace) read(file string) string {
	content, err := os.ReadFile(filepath.Join(w.dir, file))
	require.NoError(w, err)
	return string(content)
}

func (w *workspace) configure(format string, values ...any) {
	w.save("main.tf", fmt.Sprintf(format, values...))
}

// edit replaces text in the configuration.
func (w *workspace) edit(old, replacement string) {
	w.Helper()
	require.Contains(w, w.read("main.tf"), old)
	w.save("main.tf", strings.ReplaceAll(w.read("main.tf"), old, replacement))
}

func (w *workspace) tofu(args ...string) (output string, err error) {
	command := exec.CommandContext(context.WithoutCancel(w.Context()), os.Getenv("BERTH_TEST_TOFU"), args...)
	command.Dir, command.Env = w.dir, w.variables
	printed, err := command.CombinedOutput()
	return string(printed), err
}

func (w *workspace) ok(args ...string) string {
	w.Helper()
	output, err := w.tofu(args...)
	require.NoError(w, err, output)
	return output
}

// fails returns what a command printed, on one line, since OpenTofu wraps its messages.
func (w *workspace) fails(args ...string) string {
	w.Helper()
	output, err := w.tofu(args...)
	require.Error(w, err, output)
	return unwrapped(output)
}

func unwrapped(output string) string { return strings.Join(strings.Fields(output), " ") }

func (w *workspace) apply() string {
	w.Helper()
	return w.ok("apply", "-auto-approve")
}

// plans requires that a plan has exactly these changes, such as "update berth_app.web". It saves the plan as "plan".
func (w *workspace) plans(want ...string) {
	w.Helper()
	output := w.ok("plan", "-json", "-out=plan")
	var changes []string
	for line := range strings.Lines(output) {
		var event struct {
			Type   string
			Change struct {
				Action   string
				Resource struct{ Addr string }
			}
		}
		require.NoError(w, json.Unmarshal([]byte(line), &event), line)
		if event.Type == "planned_change" {
			changes = append(changes, event.Change.Action+" "+event.Change.Resource.Addr)
		}
	}
	if slices.Sort(changes); !slices.Equal(slices.Sorted(slices.Values(want)), changes) {
		require.ElementsMatch(w, want, changes, w.ok("show", "plan"))
	}
}

// state returns a resource's attribute as text.
func (w *workspace) state(resourceType, attribute string) string {
	w.Helper()
	var state struct {
		Resources []struct {
			Type      string
			Instances []struct{ Attributes map[string]json.RawMessage }
		}
	}
	require.NoError(w, json.Unmarshal([]byte(w.read("terraform.tfstate")), &state))
	for _, resource := range state.Resources {
		if resource.Type == resourceType {
			return strings.Trim(string(resource.Instances[0].Attributes[attribute]), `"`)
		}
	}
	require.FailNow(w, "the state has no "+resourceType)
	return ""
}

// app returns the app web, as the server has it.
func (w *workspace) app() *pb.AppService {
	w.Helper()
	app, err := api.GetAppService(w.Context(), &pb.GetAppServiceRequest{Environment: w.name, AppServiceId: "web"})
	require.NoError(w, err)
	return app
}

func (w *workspace) environment() *pb.Environment {
	w.Helper()
	environment, err := api.GetEnvironment(w.Context(), &pb.GetEnvironmentRequest{EnvironmentId: w.name})
	require.NoError(w, err)
	return environment
}

// patchApp changes the app web outside Terraform.
func (w *workspace) patchApp(spec *pb.AppServiceSpec) {
	w.Helper()
	_, err := api.UpdateAppService(w.Context(), &pb.UpdateAppServiceRequest{Environment: w.name, AppServiceId: "web", AppService: &pb.AppService{Spec: spec}})
	require.NoError(w, err)
}
