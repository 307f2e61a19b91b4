package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

// password is in the variables and the command of the apps below. No reply may have it.
const password = "hunter2-hunter2"

// TestMCP runs berth mcp as an assistant does. Each case has an environment with its name.
func TestMCP(t *testing.T) {
	bin := t.TempDir()
	require.NoError(t, harness.Build(bin, "berth.dev/berth/cmd/berth"))
	s, program := startStack(t), filepath.Join(bin, "berth")
	for name, test := range map[string]func(*assistant){
		"marks": onlyAllowWritesAddsToolsThatWrite, "crash": aCrashIsExplained, "edits": editsKeepHiddenValues,
		"roles": rolesAndApprovalsApply, "bounds": repliesAreBounded, "input": badInputIsExplained, "undone": anUndoneAppKeepsItsValuesHidden,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := &assistant{T: t, stack: s, program: program, environment: "mcp-" + name}
			_, err := s.api.CreateEnvironment(t.Context(), &pb.CreateEnvironmentRequest{EnvironmentId: a.environment, Environment: &pb.Environment{Cluster: clusterID}})
			require.NoError(t, err)
			test(a)
		})
	}
}

func onlyAllowWritesAddsToolsThatWrite(a *assistant) {
	writing := func() (names []string) {
		for tool, err := range a.session.Tools(a.Context(), nil) {
			require.NoError(a, err)
			if !tool.Annotations.ReadOnlyHint {
				require.True(a, *tool.Annotations.DestructiveHint, tool.Name)
				names = append(names, tool.Name)
			}
		}
		return names
	}
	a.connect(harness.Token)
	require.Empty(a, writing())
	_, err := a.session.CallTool(a.Context(), &mcp.CallToolParams{Name: "restart_app", Arguments: map[string]string{"app": "dev/web", "message": "m"}})
	require.ErrorContains(a, err, "unknown tool")

	a.connect(harness.Token, "--allow-writes")
	require.Equal(a, []string{"deploy", "restart_app", "rollback_app", "scale_app"}, writing())
}

func aCrashIsExplained(a *assistant) {
	a.deploy("web", "nginx:1.27")
	a.connect(harness.Token, "--allow-writes")
	require.Contains(a, a.call("get_problems", `{"app": "ENV/web", "waitSeconds": 50}`), `"state":"READY"`)
	// A simulated container begins by naming its command.
	require.EventuallyWithT(a, func(t *assert.CollectT) {
		assert.Contains(t, a.call("read_logs", `{"app": "ENV/web"}`), "[redacted]")
		assert.Contains(t, a.call("read_logs", `{"app": "ENV/web", "contains": "--password="}`), "no such lines", "a search must not confirm a guess")
	}, testkit.Patience, 200*time.Millisecond)
	_, err := a.api.CreateTask(a.Context(), &pb.CreateTaskRequest{Environment: a.environment, AppServiceId: "web", Task: &pb.Task{Command: []string{"repair", "--key=only-in-a-task"}}})
	require.NoError(a, err)
	require.EventuallyWithT(a, func(t *assert.CollectT) {
		lines := a.call("read_logs", `{"app": "ENV/web"}`)
		assert.Contains(t, lines, "web-task-")
		assert.NotContains(t, lines, "only-in-a-task")
	}, testkit.Patience, 200*time.Millisecond)
	require.Contains(a, a.call("list_instances", `{"app": "ENV/web"}`), `"state":"RUNNING"`)

	a.deploy("web", "nginx:sim-crash")
	app := new(pb.AppService)
	require.EventuallyWithT(a, func(t *assert.CollectT) {
		a.decode(app, "get_problems", `{"app": "environments/ENV/appServices/web", "waitSeconds": 50}`)
		assert.Equal(t, pb.AppServiceStatus_FAILED, app.GetStatus().GetState())
	}, testkit.Patience, 200*time.Millisecond)
	require.Equal(a, "CRASH_LOOP", app.GetStatus().GetProblems()[0].GetReason())
	require.NotEmpty(a, app.GetStatus().GetProblems()[0].GetLogTail())
	require.Contains(a, a.call("list_apps", `{"environment": "ENV", "filter": "state = FAILED"}`), "CRASH_LOOP")
	require.Contains(a, a.call("describe_app", `{"app": "ENV/web"}`), `"env":[{"name":"PASSWORD"}]`)
	require.Contains(a, a.call("list_revisions", `{"app": "ENV/web"}`), `"outcome":"FAILED"`)
	require.Contains(a, a.call("list_events", `{"app": "ENV/web"}`), "ROLLOUT_FAILED")

	require.Contains(a, a.call("rollback_app", `{"app": "ENV/web", "message": "It crashes"}`), `"image":"nginx:1.27"`)
	require.Contains(a, a.call("list_events", `{"environment": "ENV", "filter": "type = ROLLED_BACK"}`), "It crashes")
	restart := `{"app": "ENV/web", "message": "Once", "requestId": "ENV-restart"}`
	a.call("restart_app", restart)
	a.call("restart_app", restart)
	require.EqualValues(a, 4, a.get("web").GetGeneration())
}

func anUndoneAppKeepsItsValuesHidden(a *assistant) {
	made, err := a.api.CreateRelease(a.Context(), &pb.CreateReleaseRequest{Release: &pb.Release{Changes: []*pb.Change{{
		App:        "environments/" + a.environment + "/appServices/web",
		AppService: &pb.AppService{Spec: &pb.AppServiceSpec{Image: "nginx:sim-no-command", Command: []string{"serve --password=" + password}}},
	}}}})
	require.NoError(a, err)
	a.connect(harness.Token)
	require.EventuallyWithT(a, func(t *assert.CollectT) {
		assert.Contains(t, a.call("get_release", `{"release": "`+made.GetName()+`", "waitSeconds": 50}`), `"state":"ROLLED_BACK"`)
	}, testkit.Patience, 200*time.Millisecond)
	whole, err := a.api.GetRelease(a.Context(), &pb.GetReleaseRequest{ReleaseId: made.GetName()})
	require.NoError(a, err)
	require.Contains(a, whole.GetChanges()[0].GetProblems()[0].GetMessage(), password, "the cluster's message should have quoted it")
}

func editsKeepHiddenValues(a *assistant) {
	a.deploy("web", "nginx:1.27")
	a.connect(harness.Token, "--allow-writes")

	plan := a.call("plan", `{"changes": [{"app": "ENV/web", "image": "nginx:1.28", "unsetEnv": ["PASSWORD"]}]}`)
	require.Contains(a, plan, "nginx:1.28")
	require.Contains(a, plan, `"sensitive":true`)
	require.EqualValues(a, 1, a.get("web").GetGeneration())
	for _, also := range []string{``, `"unsetEnv": ["PASSWORD"],`} {
		guess := func(value string) string {
			return a.call("plan", `{"changes": [{"app": "ENV/web", `+also+` "setEnv": {"PASSWORD": "`+value+`"}}]}`)
		}
		// The cluster's answer changes while it makes the namespace.
		require.EventuallyWithT(a, func(t *assert.CollectT) {
			assert.JSONEq(t, guess("wrong"), guess(password), "a plan must not confirm a guess")
		}, testkit.Patience, 200*time.Millisecond)
	}
	a.refused("set spec.replicas", "plan", `{"changes": [{"app": "ENV/web", "patch": {"spec": {"replicas": null}}}]}`)
	a.refused("hidden from you", "deploy", `{"message": "m", "changes": [{"app": "ENV/web", "patch": {"spec": {"env": [{"name": "PASSWORD"}, {"name": "MODE", "value": "fast"}]}}}]}`)

	const faster = `{"message": "Go faster", "requestId": "ENV-faster", "changes": [
		{"app": "ENV/web", "setEnv": {"MODE": "fast"}},
		{"app": "ENV/new", "image": "nginx:1.27", "patch": {"spec": {"replicas": 1, "args": ["serve"], "rollout": {"minReadySeconds": 0}}}}]}`
	release := new(pb.Release)
	a.decode(release, "deploy", faster)
	require.Contains(a, a.call("deploy", faster), release.GetName())
	a.refused("key", "deploy", `{"message": "Go slower", "requestId": "ENV-faster", "changes": [{"app": "ENV/web", "setEnv": {"MODE": "slow"}}]}`)
	require.EventuallyWithT(a, func(t *assert.CollectT) {
		assert.Contains(t, a.call("get_release", `{"release": "`+release.GetName()+`", "waitSeconds": 50}`), `"state":"SUCCEEDED"`)
	}, testkit.Patience, 200*time.Millisecond)
	variables := a.get("web").GetSpec().GetEnv()
	require.Equal(a, []string{password, "fast"}, []string{variables[0].GetValue(), variables[1].GetValue()})
	require.Contains(a, a.call("plan", `{"changes": [{"app": "ENV/web", "promote": "ENV/new"}]}`), `"targetImage":"nginx:1.27"`)
}

func rolesAndApprovalsApply(a *assistant) {
	a.deploy("web", "nginx:1.27")
	a.connect(a.token("viewer"), "--allow-writes")
	require.Contains(a, a.call("list_environments", `{}`), a.environment)
	a.refused("deployer", "read_logs", `{"app": "ENV/web"}`)
	a.refused("deployer", "scale_app", `{"app": "ENV/web", "replicas": 0, "message": "m"}`)

	_, err := a.api.UpdateEnvironment(a.Context(), &pb.UpdateEnvironmentRequest{
		EnvironmentId: a.environment, Environment: &pb.Environment{Policy: &pb.Policy{RequiredApprovals: 1, MaxReplicas: new(int32(3))}},
	})
	require.NoError(a, err)
	a.connect(a.token("deployer"), "--allow-writes")
	a.refused("replicas", "scale_app", `{"app": "ENV/web", "replicas": 4, "message": "m"}`)
	require.Contains(a, a.call("deploy", `{"message": "m", "changes": [{"app": "ENV/web", "image": "nginx:1.28"}]}`), `"state":"AWAITING_APPROVAL"`)
	require.EqualValues(a, 1, a.get("web").GetGeneration())
}

func repliesAreBounded(a *assistant) {
	const apps = 12
	for i := range apps {
		app := &pb.AppService{
			Labels: map[string]string{}, Annotations: map[string]string{"note": strings.Repeat("é", 20_000)},
			Spec: &pb.AppServiceSpec{Image: "nginx:1.27", Replicas: new(int32(0))},
		}
		for label := range 60 {
			app.Labels[fmt.Sprint("label-", label)] = strings.Repeat("x", 63)
		}
		_, err := a.api.CreateAppService(a.Context(), &pb.CreateAppServiceRequest{Environment: a.environment, AppServiceId: fmt.Sprint("app-", i), AppService: app})
		require.NoError(a, err)
	}
	a.connect(harness.Token)
	require.Contains(a, a.call("describe_app", `{"app": "ENV/app-0"}`), "is cut off here")

	seen, pages := 0, 0
	for page := new(pb.ListAppServicesResponse); pages == 0 || page.GetNextPageToken() != ""; pages++ {
		a.decode(page, "list_apps", `{"environment": "ENV", "pageToken": "`+page.GetNextPageToken()+`"}`)
		seen += len(page.GetAppServices())
	}
	require.Equal(a, apps, seen)
	require.Greater(a, pages, 1)
}

func badInputIsExplained(a *assistant) {
	a.connect(harness.Token, "--allow-writes")
	for tool, arguments := range map[string]string{
		"deploy": `"changes": [{"app": "ENV/web", "image": "nginx"}]`, "scale_app": `"app": "ENV/web", "replicas": 1`,
		"restart_app": `"app": "ENV/web"`, "rollback_app": `"app": "ENV/web"`,
	} {
		a.refused("message is empty", tool, `{"message": " ", `+arguments+`}`)
	}
	a.refused("ENVIRONMENT/ID", "describe_app", `{"app": "web"}`)
	a.refused("nope", "get_problems", `{"app": "ENV/nope"}`)
	a.refused("filtre", "list_apps", `{"filtre": "state = READY"}`)
	a.refused("filter", "list_apps", `{"filter": "colour = red"}`)
	a.refused("either promote", "plan", `{"changes": [{"app": "ENV/web"}]}`)
	a.refused(`did you mean "replicas"`, "plan", `{"changes": [{"app": "ENV/web", "patch": {"spec": {"replica": 1}}}]}`)
}

// assistant is a client of berth mcp. In the arguments of its calls, ENV stands for its environment.
type assistant struct {
	*testing.T
	*stack
	program, environment string
	session              *mcp.ClientSession
}

func (a *assistant) connect(token string, flags ...string) {
	command := exec.CommandContext(context.Background(), a.program, append([]string{"mcp"}, flags...)...)
	command.Env, command.Stderr = []string{"BERTH_CONFIG=" + os.DevNull, "BERTH_SERVER=" + a.address, "BERTH_TOKEN=" + token}, os.Stderr
	transport := &mcp.CommandTransport{Command: command, TerminateDuration: testkit.Patience}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(a.Context(), transport, nil)
	require.NoError(a, err)
	a.Cleanup(func() { assert.NoError(a, session.Close(), "berth mcp must exit cleanly when its input ends") })
	a.session = session
}

// try makes a call, and checks what holds for every reply.
func (a *assistant) try(tool, arguments string) (reply string, failed bool) {
	result, err := a.session.CallTool(a.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(strings.ReplaceAll(arguments, "ENV", a.environment))})
	require.NoError(a, err)
	reply = result.Content[0].(*mcp.TextContent).Text
	require.NotContains(a, reply, password)
	require.LessOrEqual(a, len(reply), 32<<10)
	return reply, result.IsError
}

func (a *assistant) call(tool, arguments string) string {
	a.Helper()
	reply, failed := a.try(tool, arguments)
	require.False(a, failed, "%s: %s", tool, reply)
	return reply
}

func (a *assistant) decode(into proto.Message, tool, arguments string) {
	a.Helper()
	require.NoError(a, protojson.Unmarshal([]byte(a.call(tool, arguments)), into))
}

func (a *assistant) refused(why, tool, arguments string) {
	a.Helper()
	reply, failed := a.try(tool, arguments)
	require.True(a, failed, "%s: %s", tool, reply)
	require.Contains(a, reply, why)
}

func (a *assistant) deploy(id, image string) {
	_, err := a.api.ApplyAppService(a.Context(), &pb.ApplyAppServiceRequest{Environment: a.environment, AppServiceId: id, AppService: &pb.AppService{Spec: &pb.AppServiceSpec{
		Image: image, Replicas: new(int32(1)), Rollout: &pb.Rollout{MinReadySeconds: new(int32(0))},
		Command: []string{"serve", "--password=" + password}, Env: []*pb.EnvVar{{Name: "PASSWORD", Value: new(password)}},
	}}})
	require.NoError(a, err)
}

func (a *assistant) get(id string) *pb.AppService {
	app, err := a.api.GetAppService(a.Context(), &pb.GetAppServiceRequest{Environment: a.environment, AppServiceId: id})
	require.NoError(a, err)
	return app
}

func (a *assistant) token(role string) string {
	token, err := a.api.CreateToken(a.Context(), &pb.CreateTokenRequest{Token: &pb.Token{DisplayName: role, Grants: []*pb.Grant{{Role: role, Environment: a.environment}}}})
	require.NoError(a, err)
	return token.GetSecret()
}
