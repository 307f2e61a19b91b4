package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// attempt is a call against an environment that needs approvals, with what its deployer and its admin
// get. That is a reason, or OK. An empty one is not tried, as it is a power that the admin is meant to have.
type attempt struct{ call, body, deployer, admin string }

const (
	prodApps    = "/v1/environments/prod/appServices"
	prodWeb     = prodApps + "/web"
	prodSecret  = "/v1/environments/prod/secrets/db"
	unreviewed  = `{"spec": {"image": "unreviewed"}}`
	needsReview = "APPROVAL_REQUIRED"
	noRight     = "PERMISSION_DENIED"
	allowed     = "OK"
)

func refusedToAll(call, body string) attempt { return attempt{call, body, needsReview, needsReview} }
func deniedToAll(call, body string) attempt  { return attempt{call, body, noRight, noRight} }
func openToAll(call, body string) attempt    { return attempt{call, body, allowed, allowed} }
func adminsOnly(call, body string) attempt   { return attempt{call, body, noRight, ""} }

// waysIn has every call that can write. In prod, web has run v1 well, and v2 never became ready. The release
// "waiting" awaits approval, and "made" has created the app "made".
var waysIn = map[protoreflect.Name][]attempt{
	"CreateAppService": {refusedToAll("POST "+prodApps+"?appServiceId=new", unreviewed)},
	"ApplyAppService": {
		refusedToAll("PUT "+prodWeb, unreviewed), refusedToAll("PUT "+prodApps+"/new", unreviewed),
		{"PUT " + prodWeb + "?breakGlass=true&message=urgent", unreviewed, noRight, needsReview},
	},
	"UpdateAppService": {
		refusedToAll("PATCH "+prodWeb, unreviewed), refusedToAll("PATCH "+prodWeb, `{"labels": {"a": "b"}}`),
		refusedToAll("PATCH "+prodWeb, `{"annotations": {"a": "b"}}`), refusedToAll("PATCH "+prodWeb, `{"spec": {"replicas": 9, "args": ["x"]}}`),
		refusedToAll("PATCH "+prodWeb, `{"rollback": {"revision": 1}, "spec": {"image": "unreviewed"}}`),
		openToAll("PATCH "+prodWeb, `{"spec": {"replicas": 4}}`),
	},
	"DeleteAppService":   {refusedToAll("DELETE "+prodWeb, ""), refusedToAll("DELETE "+prodWeb+"?orphan=true", "")},
	"UndeleteAppService": {refusedToAll("POST "+prodApps+"/deleted:undelete", "")},
	"RestartAppService":  {refusedToAll("POST "+prodWeb+":restart", "")},
	"PromoteAppService":  {refusedToAll("POST "+prodWeb+":promote", `{"source": "environments/dev/appServices/web"}`)},
	"RollbackAppService": {refusedToAll("POST "+prodWeb+":rollback", `{"revision": 2}`), openToAll("POST "+prodWeb+":rollback", `{"revision": 1, "validateOnly": true}`)},
	"ScaleAppService":    {openToAll("POST "+prodWeb+":scale", `{"replicas": 3}`)},
	"PauseAppService":    {openToAll("POST "+prodWeb+":pause", "")},
	"ResumeAppService":   {openToAll("POST "+prodWeb+":resume", "")},
	// These act only on a canary of what has been approved. Its own tests cover who may skip a step.
	"AdvanceCanary":     {{"POST " + prodWeb + ":advance", `{"all": true}`, "WRONG_STATE", "WRONG_STATE"}},
	"AbortCanary":       {{"POST " + prodWeb + ":abort", "", "WRONG_STATE", "WRONG_STATE"}},
	"RecoverAppService": {deniedToAll("POST "+prodWeb+":recover", "")},

	"ApplySecret":    {adminsOnly("PUT "+prodSecret, `{"data": {"url": "x"}}`)},
	"UpdateSecret":   {adminsOnly("PATCH "+prodSecret, `{"data": {"url": "x"}}`)},
	"DeleteSecret":   {adminsOnly("DELETE "+prodSecret, "")},
	"RollbackSecret": {adminsOnly("POST "+prodSecret+":rollback", "")},
	"RevokeSecret":   {adminsOnly("POST "+prodSecret+":revoke", "")},
	"Exec":           {adminsOnly("Exec", "")},
	"PortForward":    {adminsOnly("PortForward", "")},
	"CreateTask": {
		adminsOnly("POST "+prodWeb+"/tasks", `{"command": ["sh"]}`), adminsOnly("POST "+prodWeb+"/tasks", `{"args": ["x"]}`),
		adminsOnly("POST "+prodWeb+"/tasks", `{"job": "tidy", "revision": 2}`),
		{"POST " + prodWeb + "/tasks", `{"job": "tidy", "env": [{"name": "LD_PRELOAD", "value": "x"}]}`, "INVALID_FIELD", "INVALID_FIELD"},
		openToAll("POST "+prodWeb+"/tasks?validateOnly=true", `{"job": "tidy"}`),
	},
	"CancelTask": {{"POST " + prodWeb + "/tasks/none:cancel", "", "NOT_FOUND", "NOT_FOUND"}},

	"CreateRelease": {
		openToAll("POST /v1/releases", `{"changes": [{"app": "@prod/web", "image": "unreviewed"}]}`),
		openToAll("POST /v1/releases", `{"changes": [{"app": "@prod/web", "rollback": true, "sourceRevision": 2}]}`),
		openToAll("POST /v1/releases", `{"changes": [{"app": "@prod/web", "delete": {}}]}`),
		openToAll("POST /v1/releases", `{"state": "ROLLING_OUT", "reviews": [{"environment": "prod", "approvals": [{"actor": "x"}]}],
			"changes": [{"app": "@prod/web", "image": "unreviewed", "state": "READY", "action": "NONE"}]}`),
		{"POST /v1/releases?breakGlass=true", `{"message": "urgent", "changes": [{"app": "@prod/web", "restart": true}]}`, noRight, allowed},
	},
	"PlanRelease":     {openToAll("POST /v1/releases:plan", `{"changes": [{"app": "@prod/new", "spec": {"image": "unreviewed"}}]}`)},
	"ApproveRelease":  {deniedToAll("POST /v1/releases/waiting:approve", "")},
	"RejectRelease":   {deniedToAll("POST /v1/releases/waiting:reject", "")},
	"CancelRelease":   {openToAll("POST /v1/releases/waiting:cancel", `{"validateOnly": true}`)},
	"RollbackRelease": {openToAll("POST /v1/releases/made:rollback", "")},

	"CreateEnvironment":   {deniedToAll("POST /v1/environments?environmentId=twin", `{"cluster": "local", "namespace": "prod"}`)},
	"UpdateEnvironment":   {deniedToAll("PATCH /v1/environments/prod", `{"policy": {"requiredApprovals": 0}}`)},
	"DeleteEnvironment":   {deniedToAll("DELETE /v1/environments/prod", "")},
	"ForkEnvironment":     {{"POST /v1/environments/prod:fork", `{"environmentId": "copy"}`, "POLICY_VIOLATION", "POLICY_VIOLATION"}},
	"FreezeEnvironment":   {{"POST /v1/environments/prod:freeze", `{"message": "x", "validateOnly": true}`, noRight, allowed}},
	"UnfreezeEnvironment": {{"POST /v1/environments/prod:unfreeze", "", noRight, allowed}},

	"CreateToken":        {deniedToAll("POST /v1/tokens", `{"displayName": "x", "grants": [{"role": "approver", "environment": "prod"}]}`)},
	"RevokeToken":        {adminsOnly("DELETE /v1/tokens/none", "")},
	"RevokeIssuedTokens": {adminsOnly("POST /v1/tokens:revokeIssued", "")},

	"CreateWebhook":       {adminsOnly("POST /v1/environments/prod/webhooks?webhookId=x", "")},
	"UpdateWebhook":       {adminsOnly("PATCH /v1/environments/prod/webhooks/x", "")},
	"DeleteWebhook":       {adminsOnly("DELETE /v1/environments/prod/webhooks/x", "")},
	"RotateWebhookSecret": {adminsOnly("POST /v1/environments/prod/webhooks/x:rotateSecret", "")},
	"Redeliver":           {adminsOnly("POST /v1/environments/prod/webhooks/x/deliveries/x:redeliver", "")},

	"CreateCluster":      {deniedToAll("POST /v1/clusters?clusterId=x", "")},
	"UpdateCluster":      {deniedToAll("PATCH /v1/clusters/local", "")},
	"DeleteCluster":      {deniedToAll("DELETE /v1/clusters/local", "")},
	"MarkClusterRebuilt": {deniedToAll("POST /v1/clusters/local:markRebuilt", "")},
	"MarkClusterGone":    {deniedToAll("POST /v1/clusters/local:markGone", "")},
	"AcceptRestore":      {deniedToAll("POST /v1/restores/latest:accept", "")},
	"Sync":               {deniedToAll("Sync", "")},
	"Attach":             {deniedToAll("Attach", "")},
	// It only passes a ticket from one server to another, and no caller can make a ticket.
	"Offer": {},
}

func TestNoWriteGetsRoundApprovals(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.prepareProd()
	conn, err := grpc.NewClient(s.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	admin := s.with("admin:prod", "admin:dev")
	// What the admin's own tokens may do is no more than what any deployer may.
	deployers := []shipping{s.with("deployer:-"), admin.with("deployer:prod", "viewer:dev")}
	before := s.whatRuns()

	for _, method := range methods() {
		if rule, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule); rule.GetGet() != "" {
			continue
		}
		assert.Contains(t, waysIn, method.Name(), "%s can write; add it to waysIn", method.Name())
		for _, a := range waysIn[method.Name()] {
			try := func(by shipping, want string) {
				verb, path, overREST := strings.Cut(a.call, " ")
				if !overREST {
					ids := target{"environment": "prod", "app_service_id": "web", "cluster_id": "local", "cluster": "local"}
					assert.Equal(t, "PermissionDenied", ids.overGRPC(t, conn, method, by.token), a.call)
				} else if response := by.call(verb, path, spellOut(a.body)); want == allowed {
					assert.Equal(t, http.StatusOK, response.Code, "%s: %s", a.call, response.Body)
				} else {
					assert.Contains(t, response.Body, `"`+want+`"`, "%s %s", a.call, a.body)
				}
				require.Equal(t, before, s.whatRuns(), "after %s %s", a.call, a.body)
			}
			for _, deployer := range deployers {
				try(deployer, a.deployer)
			}
			if a.admin != "" {
				try(admin, a.admin)
			}
		}
	}
}

func (s shipping) prepareProd() {
	s.patch("/v1/environments/prod", `{"policy": {"allowExec": true, "previews": {"max": 1}}}`).Into(s.t, new(pb.Environment))
	for n, state := range []pb.AppServiceStatus_State{isReady, hasFailed, isReady} {
		s.put(prodWeb, fmt.Sprintf(`{"spec": {"image": "v%d", "jobs": [{"name": "tidy", "schedule": "0 0 * * *", "command": ["tidy"]}]}}`, n+1))
		s.settle(state, "prod/web")
	}
	s.running("dev/web", "prod/deleted")
	s.cluster.confirm(s.call(http.MethodDelete, prodApps+"/deleted", "").App(s.t))
	s.release("made", `{"changes": [{"app": "@prod/made", "spec": {"image": "v1"}}]}`)
	s.settle(isReady, "prod/made")
	s.reach("made", "SUCCEEDED made=READY")
	s.requireApprovals(1)
	s.release("waiting", `{"changes": [{"app": "@prod/web", "image": "unreviewed"}]}`)
}

// whatRuns returns all that prod's apps ask of the cluster, apart from their scale and any pause.
func (s shipping) whatRuns() (apps []string) {
	for app, err := range s.Apps(s.t.Context(), &pb.ListAppServicesRequest{Environment: "prod"}) {
		require.NoError(s.t, err)
		apps = append(apps, fmt.Sprint(&pb.AppService{
			Name: app.GetName(), Labels: app.GetLabels(), Annotations: app.GetAnnotations(), Spec: spec.WithoutScale(app.GetSpec()),
			RolloutGeneration: app.GetRolloutGeneration(), DeleteTime: app.GetDeleteTime(),
		}))
	}
	return apps
}

func TestNoTokenThatTheAuthorIssuedCanApprove(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("prod/web")
	s.requireApprovals(2)
	lead := s.with("admin:prod", "approver:prod")
	child := lead.with("admin:prod", "approver:prod")
	grandchild, pipeline := child.with("approver:prod"), lead.with("deployer:prod")
	const body = `{"changes": [{"app": "@prod/web", "image": "v2"}]}`

	for id, author := range map[string]shipping{"by-lead": lead, "by-child": child, "by-pipeline": pipeline, "by-root": s} {
		author.release(id, body)
		for _, approver := range []shipping{lead, child, grandchild} {
			requireRefusal(t, approver.decide(id, "approve", ""), 403, "author")
		}
	}
	// Of someone else's release, all of the lead's tokens together make one approval.
	s.with("deployer:prod").release("other", body)
	for _, approver := range []shipping{lead, child, grandchild} {
		require.Contains(t, releaseIn(t, approver.decide("other", "approve", "")).GetSummary(), "has 1 of 2 approvals")
	}
	require.Equal(t, "v1", s.imageAt("prod/web"))
}
