package test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

const web = `
resource "berth_app" "web" {
  environment = "ENV"
  name        = "web"
  # options
  spec {
    image = "nginx:1.27"
    # spec
    ports { container_port = 80 }
    env {
      name  = "EMPTY"
      value = ""
    }
    resources {
      requests = { cpu = 0.1, memory = "64Mi" }
    }
    readiness_probe {
      http_get { port = 80 }
    }
    rollout {
      min_ready_seconds = 0
      drain_seconds     = 0
      max_surge         = "50%"
    }
  }
}`

func withApp(t *testing.T, name string) *workspace {
	w := newWorkspace(t, name).withEnvironment()
	w.save("main.tf", web)
	w.apply()
	return w
}

func TestAnAppIsAwaitedAndItsDriftIsRepaired(t *testing.T) {
	w := withApp(t, "drift")
	require.Equal(t, "READY", w.state("berth_app", "state"))
	require.Contains(t, w.state("berth_app", "addresses"), "web.drift")
	require.EqualValues(t, 80, w.app().GetSpec().GetReadinessProbe().GetHttpGet().GetPort().GetNumberValue())

	w.patchApp(&pb.AppServiceSpec{Replicas: new(int32(1))})
	w.plans()
	w.patchApp(&pb.AppServiceSpec{Image: "nginx:1.28"})
	w.plans("update berth_app.web")
	w.ok("apply", "plan")
	w.plans()
	require.Equal(t, "nginx:1.27", w.app().GetSpec().GetImage())
	require.EqualValues(t, 1, w.app().GetSpec().GetReplicas(), "the configuration leaves the scale to others")

	w.ok("destroy", "-auto-approve")
	_, err := api.GetAppService(t.Context(), &pb.GetAppServiceRequest{Environment: w.name, AppServiceId: "web"})
	require.ErrorIs(t, err, client.ErrNotFound)
}

func TestAFailedRolloutFailsEveryApplyUntilItIsFixed(t *testing.T) {
	w := withApp(t, "crash")
	w.edit("nginx:1.27", "nginx:sim-crash")
	for range 2 {
		output := w.fails("apply", "-auto-approve")
		require.Contains(t, output, "ended as FAILED")
		require.Regexp(t, `CRASH_LOOP: .* \| \S`, output)
	}
	require.EqualValues(t, 2, w.app().GetGeneration())

	w.edit("nginx:sim-crash", "nginx:1.28")
	require.Contains(t, w.apply(), "0 added, 1 changed, 0 destroyed")
	w.plans()
}

func TestAPlanDoesNotUndoADeployThatItDidNotShow(t *testing.T) {
	w := withApp(t, "pipeline")
	w.edit("# options", "lifecycle { ignore_changes = [spec.image] }")
	w.edit("# spec", "replicas = 1")
	w.plans("update berth_app.web")
	w.patchApp(&pb.AppServiceSpec{Image: "nginx:1.28"})
	require.Contains(t, w.fails("apply", "plan"), "someone changed it after the plan")

	w.plans("update berth_app.web")
	_, err := api.RestartAppService(t.Context(), &pb.RestartAppServiceRequest{AppServiceId: w.app().GetName()})
	require.NoError(t, err)
	w.ok("apply", "plan")
	require.Equal(t, "nginx:1.28", w.app().GetSpec().GetImage())
	require.EqualValues(t, 1, w.app().GetSpec().GetReplicas())
}

func TestAnImportedAppHasAnEmptyPlan(t *testing.T) {
	w := withApp(t, "imported-app")
	etag := w.app().GetEtag()
	w.ok("state", "rm", "berth_app.web")
	w.ok("import", "berth_app.web", w.app().GetName())
	w.plans()

	w.ok("state", "rm", "berth_app.web")
	w.configure("%s", importing("berth_app.web", w.app().GetName()))
	w.ok("plan", "-generate-config-out=generated.tf")
	require.Contains(t, w.apply(), "1 imported, 0 added, 0 changed")
	require.Equal(t, etag, w.app().GetEtag())
}

func TestAnAppWaitsOnlyAsLongAsItIsTold(t *testing.T) {
	w := newWorkspace(t, "impatient").withEnvironment()
	w.save("main.tf", web)
	w.edit("# spec", `depends_on { app_service = "db" }`)
	w.edit("# options", "wait = false")
	w.apply()
	w.plans()

	w.edit("wait = false", `timeout = "3s"`)
	require.Contains(t, w.fails("apply", "-auto-approve"), "raise timeout")
}

func TestValuesMayBeUnknownUntilTheApply(t *testing.T) {
	w := newWorkspace(t, "unknown").withEnvironment()
	w.save("main.tf", web)
	w.edit("# options", "wait = false")
	w.edit("# spec", `dynamic "env" {
      for_each = terraform_data.late.output
      content {
        name  = env.key
        value = env.value
      }
    }`)
	for _, mode := range []string{"first", "second"} {
		w.save("late.tf", `resource "terraform_data" "late" { input = { MODE = "`+mode+`" } }`)
		w.apply()
		require.Equal(t, mode, w.app().GetSpec().GetEnv()[0].GetValue())
	}
}

func TestMistakesAreNamedAsTheConfigurationSpellsThem(t *testing.T) {
	w := newWorkspace(t, "mistakes").withEnvironment()
	for mistake, want := range map[string]string{
		`working_directory = "/"`: `"working_directory" is not expected`,
		`replicas = 1.5`:          "spec.replicas must be a whole number",
		`pod_patch = "a: b"`:      "spec.pod_patch must be a JSON object",
		`args = ["a", null]`:      "spec.args[1] must not be null",
	} {
		w.save("main.tf", web)
		w.edit("# spec", mistake)
		require.Contains(t, w.fails("validate"), want)
	}

	w.save("main.tf", web)
	w.edit("container_port = 80", "container_port = 70000")
	output := w.fails("apply", "-auto-approve")
	require.Regexp(t, `Warning: Berth would not take this app now .* spec.ports\[0\].container_port: .* Error: Could not create the app`, output)
}

func TestAViewersTokenIsRefusedRatherThanShownDrift(t *testing.T) {
	w := withApp(t, "viewer")
	token, err := api.CreateToken(t.Context(), &pb.CreateTokenRequest{Token: &pb.Token{DisplayName: "viewer", Grants: []*pb.Grant{{Role: "viewer", Environment: w.name}}}})
	require.NoError(t, err)
	w.save("settings.tf", `provider "berth" { token_file = "token" }`)
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "token"), []byte("\ufeff"+token.GetSecret()+"\r\n"), 0o600))
	require.Contains(t, w.fails("plan"), "use the token of a deployer")
}

func TestTheManualsExampleWorks(t *testing.T) {
	w := newWorkspace(t, "manual")
	page, err := os.ReadFile("../../../docs/terraform.md")
	require.NoError(t, err)
	w.save("provider.tf", "")
	var example string
	for _, block := range regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		example += block[1]
	}
	w.save("main.tf", example)
	w.variables = append(w.variables, "TF_VAR_database_url=postgres://db/shop")
	require.NotContains(t, w.apply(), "Warning")
	w.plans()
	w.ok("destroy", "-auto-approve")
}
