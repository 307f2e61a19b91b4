package server_test

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

// callers are the grants of each kind of caller. "dev" has the label team=shop.
var callers = map[string]string{
	"viewer":          `{"role": "viewer", "environment": "dev"}`,
	"approver":        `{"role": "approver", "environment": "dev"}`,
	"auditor":         `{"role": "auditor", "environment": "dev"}`,
	"deployer":        `{"role": "deployer", "environment": "dev"}`,
	"admin":           `{"role": "admin", "environment": "dev"}`,
	"admin by label":  `{"role": "admin", "selector": {"team": "shop"}}`,
	"viewer of all":   `{"role": "viewer", "environment": "-"}`,
	"deployer of all": `{"role": "deployer", "environment": "-"}`,
	"admin of all":    `{"role": "admin", "environment": "-"}`,
	"other team":      `{"role": "admin", "environment": "other"}, {"role": "admin", "selector": {"team": "shop", "tier": "prod"}}`,
	"reconciler":      `{"role": "reconciler", "cluster": "local"}`,
	"other cluster":   `{"role": "reconciler", "cluster": "other"}`,
}

// mayCall says, apart from the server's own table, who may make each call about "dev" or "local".
func mayCall(method protoreflect.Name) []string {
	root := []string{"admin of all"}
	admins := append([]string{"admin", "admin by label"}, root...)
	deployers := append([]string{"deployer", "deployer of all"}, admins...)
	viewers := append([]string{"viewer", "approver", "auditor", "viewer of all"}, deployers...)
	switch method {
	case "GetLoginOptions", "Offer":
		return append(slices.Collect(maps.Keys(callers)), "no token", "wrong token")
	case "GetCaller":
		return slices.Collect(maps.Keys(callers))
	case "ListEnvironments":
		return append(viewers, "other team")
	case "GetAppService", "ListAppServices", "WatchAppServices", "WaitAppService", "GetEnvironment",
		"ListRevisions", "GetRevision", "ListAppServiceEvents", "ListEvents":
		return viewers
	case "CreateAppService", "ApplyAppService", "UpdateAppService", "DeleteAppService", "ScaleAppService",
		"RestartAppService", "RollbackAppService", "PromoteAppService", "PauseAppService", "ResumeAppService":
		return deployers
	case "GetSecret", "ListSecrets", "WaitSecret":
		return viewers
	case "ApplySecret", "UpdateSecret", "DeleteSecret", "RollbackSecret", "RevokeSecret":
		return deployers
	case "CreateWebhook", "GetWebhook", "ListWebhooks", "UpdateWebhook", "DeleteWebhook", "RotateWebhookSecret", "ListDeliveries", "Redeliver":
		return admins
	case "GetRelease", "ListReleases", "WaitRelease", "PlanRelease":
		return append(viewers, "other team")
	case "CreateRelease", "CancelRelease", "RollbackRelease":
		return append(deployers, "other team") // These calls name no environment. The tests of releases cover the rest.
	case "ApproveRelease", "RejectRelease":
		return []string{"approver"}
	case "UndeleteAppService", "ForkEnvironment", "AdvanceCanary", "AbortCanary":
		return deployers
	case "FreezeEnvironment", "UnfreezeEnvironment":
		return admins
	case "CreateToken", "RevokeToken", "RevokeIssuedTokens":
		return append(admins, "other team") // These calls name no environment. The tests of delegation cover the rest.
	case "GetToken", "ListTokens", "ListGrants":
		return append(admins, "other team", "auditor")
	case "GetCluster", "ListClusters":
		return append(root, "viewer of all", "deployer of all")
	case "CreateEnvironment", "UpdateEnvironment", "DeleteEnvironment",
		"CreateCluster", "UpdateCluster", "DeleteCluster", "MarkClusterRebuilt", "MarkClusterGone",
		"PlanRecovery", "RecoverAppService", "GetRestore", "AcceptRestore":
		return root
	case "ListInstances", "GetTask", "ListTasks", "WaitTask":
		return viewers
	case "StreamLogs", "Exec", "PortForward", "CreateTask", "CancelTask":
		return deployers
	case "Sync", "Attach":
		return append(root, "reconciler")
	default:
		return nil
	}
}

func methods() (all []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("berth.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for j := range file.Services().Get(i).Methods().Len() {
				all = append(all, file.Services().Get(i).Methods().Get(j))
			}
		}
		return true
	})
	return all
}

func TestEveryCallIsHeldToItsRoleOverBothProtocols(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.patch("/v1/environments/dev", `{"labels": {"team": "shop"}}`).Into(t, new(pb.Environment))
	a.put(web, nginx)
	tokens := map[string]string{"no token": "", "wrong token": "berth_wrong"}
	for name, grants := range callers {
		tokens[name] = a.issue(grants).GetSecret()
	}
	conn, err := grpc.NewClient(a.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	known := target{"environment": "dev", "environment_id": "dev", "cluster_id": "local", "app_service_id": "web"}

	for _, method := range methods() {
		allowed := mayCall(method.Name())
		require.NotEmpty(t, allowed, "say in mayCall who may call %s", method.Name())
		for caller, token := range tokens {
			want := "allowed"
			if !slices.Contains(allowed, caller) {
				want = map[bool]string{true: "PermissionDenied", false: "Unauthenticated"}[callers[caller] != ""]
			}
			require.Equal(t, want, known.overGRPC(t, conn, method, token), "%s by %s over gRPC", method.Name(), caller)
			if verdict, routed := known.overREST(t, a.rest, method, token); routed {
				require.Equal(t, want, verdict, "%s by %s over REST", method.Name(), caller)
			}
			if strings.HasPrefix(caller, "other") && want != "allowed" {
				require.Equal(t, want, target{}.overGRPC(t, conn, method, token), "%s of what does not exist, by %s", method.Name(), caller)
			}
		}
	}
}

// target holds the ids to call with. Any other is "ghost".
type target map[string]string

func (ids target) id(field string) string {
	return cmp.Or(ids[field], map[string]string{"revision": "1"}[field], "ghost")
}

func (ids target) overGRPC(t *testing.T, conn *grpc.ClientConn, method protoreflect.MethodDescriptor, token string) string {
	message := dynamicpb.NewMessage(method.Input())
	for i := range method.Input().Fields().Len() {
		switch field := method.Input().Fields().Get(i); {
		case field.Name() == "validate_only":
			message.Set(field, protoreflect.ValueOfBool(true))
		case field.Name() == "timeout":
			message.Set(field, protoreflect.ValueOfMessage(durationpb.New(0).ProtoReflect()))
		case field.Name() == "cluster" && field.Kind() == protoreflect.StringKind:
			message.Set(field, protoreflect.ValueOfString(ids.id("cluster_id")))
		case field.Name() == "hello":
			message.Set(field, protoreflect.ValueOfMessage((&pb.Hello{Cluster: ids.id("cluster_id")}).ProtoReflect()))
		case field.Kind() == protoreflect.StringKind && (field.Name() == "environment" && method.Name() != "ListGrants" || strings.HasSuffix(string(field.Name()), "_id")):
			message.Set(field, protoreflect.ValueOfString(ids.id(string(field.Name()))))
		}
	}
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(testkit.Context(t), "authorization", "Bearer "+token))
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: method.IsStreamingClient()},
		"/"+string(method.Parent().FullName())+"/"+string(method.Name()))
	require.NoError(t, err)
	_ = stream.SendMsg(message) // RecvMsg has the reason.
	code := status.Code(stream.RecvMsg(dynamicpb.NewMessage(method.Output()))).String()
	require.NotContains(t, []string{"Unimplemented", "Internal"}, code, method.Name())
	if code == "PermissionDenied" || code == "Unauthenticated" {
		return code
	}
	return "allowed"
}

func (ids target) overREST(t *testing.T, base string, method protoreflect.MethodDescriptor, token string) (verdict string, routed bool) {
	rule := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule).ProtoReflect()
	if !rule.IsValid() {
		return "", false
	}
	verb := rule.WhichOneof(rule.Descriptor().Oneofs().ByName("pattern"))
	template := rule.Get(verb).String()
	path := regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(template, func(field string) string { return ids.id(strings.Trim(field, "{}")) })
	var query []string
	for field, value := range map[protoreflect.Name]string{"validate_only": "true", "timeout": "0s"} {
		if method.Input().Fields().ByName(field) != nil {
			query = append(query, string(field)+"="+value)
		}
	}
	request := testkit.Request(t, strings.ToUpper(string(verb.Name())), base+path+"?"+strings.Join(query, "&"), "", "Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close() // Unread, as a watch never ends.
	require.NotEmpty(t, response.Header.Get("Request-Id"), method.Name())
	return cmp.Or(map[int]string{401: "Unauthenticated", 403: "PermissionDenied"}[response.StatusCode], "allowed"), true
}
