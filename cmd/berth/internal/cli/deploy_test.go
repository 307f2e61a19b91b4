package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func (b *berth) web() *pb.AppService {
	app, err := b.api.GetAppService(b.t.Context(), &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: "web"})
	require.NoError(b.t, err)
	return app
}

func TestDeployChangesOnlyWhatIsNamed(t *testing.T) {
	b := startBerth(t)
	b.ok("apply -e dev -f - --no-wait", `{name: web, labels: {a: "1", b: "2"}, annotations: {c: "3"}, spec: {image: old, args: [x],
  autoscaling: {maxReplicas: 9}, ports: [{name: admin, containerPort: 1, servicePort: 5}],
  env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: B, value: b}, {name: C, value: c}]}}`)
	t.Setenv("BERTH_REPLICAS", "7")
	b.ok("deploy web -e dev --no-wait --image new --port 2 --set-env A=a=1,2 --unset-env A --set-env D= --unset-env B --label x.io/d=4 --unset-label a", "")

	app := b.web()
	testkit.EqualProto(t, testkit.App(t, `{"labels": {"b": "2", "x.io/d": "4"}, "annotations": {"c": "3"}, "spec": {"image": "new", "args": ["x"],
		"autoscaling": {"maxReplicas": 9}, "ports": [{"name": "admin", "containerPort": 2, "servicePort": 5}],
		"env": [{"name": "A", "value": "a=1,2"}, {"name": "C", "value": "c"}, {"name": "D", "value": ""}]}}`),
		&pb.AppService{Labels: app.GetLabels(), Annotations: app.GetAnnotations(), Spec: app.GetSpec()})
}

func TestRacingDeploysLoseNothing(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	const deploys = 6
	var running []func(exit.Code) result
	for i := range deploys {
		running = append(running, b.start(fmt.Sprintf("deploy web -e dev --no-wait --image x --set-env V%d=1 --label l%[1]d=1", i), ""))
	}
	var out strings.Builder
	for _, finish := range running {
		out.WriteString(finish(exit.Success).out)
	}
	assert.Equal(t, 1, strings.Count(out.String(), "created"))
	assert.Len(t, b.web().GetSpec().GetEnv(), deploys)
	assert.Len(t, b.web().GetLabels(), deploys)
}

func TestDeployKeepsAReferenceToASecretUnlessAskedNotTo(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("apply -e dev -f - --no-wait", web+"  env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]")
	refusal := b.fails(exit.Usage, "deploy web -e dev --no-wait --set-env PASSWORD=hunter2", "")
	assert.Contains(t, refusal, "PASSWORD comes from the Secret db; to replace that with a plain value, add --unset-env PASSWORD")
	assert.NotContains(t, refusal, "hunter2")
	assert.NotNil(t, b.web().GetSpec().GetEnv()[0].GetValueFrom())
}

func TestDeployPutsAVariableBeforeThoseThatReferToIt(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("apply -e dev -f - --no-wait", web+`  env: [{name: TEXT, value: "$(LAST)"}, {name: URL, value: old}, {name: NAME, value: db}, {name: HOST, value: "$(NAME).svc"}, {name: LAST, value: z}]`)
	b.ok("deploy web -e dev --no-wait --set-env URL=$(LOGIN)@$(HOST) --set-env LOGIN=u:$(PASSWORD) --set-secret PASSWORD=db/password", "")
	var order []string
	for _, variable := range b.web().GetSpec().GetEnv() {
		order = append(order, variable.GetName())
	}
	assert.Equal(t, []string{"TEXT", "NAME", "HOST", "PASSWORD", "LOGIN", "URL", "LAST"}, order)
}

func TestDeployCatchesAMisspeltName(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("deploy api -e dev --no-wait --image x", "")
	assert.Contains(t, b.fails(exit.Usage, "deploy apii -e dev --no-wait --image y", ""), `did you mean "api"? To create it, add --create`)
	b.fails(exit.Error, "get apii -e dev", "")
	for _, line := range []string{"deploy api-2 -e dev", "deploy apii -e prod", "deploy apii -e dev --create"} {
		assert.Contains(t, b.ok(line+" --no-wait --image y", ""), "created")
	}
	assert.Contains(t, b.ok("deploy apii -e dev --no-wait --image z", ""), "updated")
}

func TestDeployNamesAPortWithoutChoosingAProtocol(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	b.ok("deploy web -e dev --no-wait --image postgres --port 5432", "")
	assert.Equal(t, "main", b.web().GetSpec().GetPorts()[0].GetName())
}
