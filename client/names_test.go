package client

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	pb "berth.dev/berth/gen/berth/v1"
)

const webName = "environments/dev/appServices/web"

func TestANameIsSpreadOverTheFieldsForItsIds(t *testing.T) {
	for _, c := range []struct{ sent, want proto.Message }{
		{&pb.GetAppServiceRequest{AppServiceId: webName}, &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: "web"}},
		{&pb.GetAppServiceRequest{Environment: "dev", AppServiceId: webName}, &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: "web"}},
		{&pb.GetAppServiceRequest{Environment: "environments/dev", AppServiceId: webName}, &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: "web"}},
		{&pb.ListAppServicesRequest{Environment: "environments/dev"}, &pb.ListAppServicesRequest{Environment: "dev"}},
		{&pb.WatchAppServicesRequest{AppService: webName}, &pb.WatchAppServicesRequest{Environment: "dev", AppService: "web"}},
		{&pb.GetRevisionRequest{AppServiceId: webName + "/revisions/3"}, &pb.GetRevisionRequest{Environment: "dev", AppServiceId: "web", Revision: 3}},
		{&pb.GetTaskRequest{TaskId: webName + "/tasks/seed"}, &pb.GetTaskRequest{Environment: "dev", AppServiceId: "web", TaskId: "seed"}},
		{&pb.RevokeTokenRequest{TokenId: "tokens/t1"}, &pb.RevokeTokenRequest{TokenId: "t1"}},
		{&pb.RedeliverRequest{EventId: "environments/dev/webhooks/chat/deliveries/e1"}, &pb.RedeliverRequest{Environment: "dev", WebhookId: "chat", EventId: "e1"}},
	} {
		before := proto.Clone(c.sent)
		got, err := splitNames(c.sent)
		require.NoError(t, err)
		require.True(t, proto.Equal(c.want, got), "%v became %v", before, got)
		require.True(t, proto.Equal(before, c.sent), "the caller's request changed")
	}
}

func TestWhatIsNoNameForItsFieldIsLeftForTheServer(t *testing.T) {
	for _, request := range []proto.Message{
		&pb.DeleteAppServiceRequest{AppServiceId: webName + "/tasks/seed"},
		&pb.DeleteEnvironmentRequest{EnvironmentId: webName},
		&pb.DeleteAppServiceRequest{AppServiceId: "environments/dev"},
		&pb.RollbackAppServiceRequest{AppServiceId: webName + "/revisions/0"},
		&pb.GetAppServiceRequest{AppServiceId: "dev/web"},
		&pb.GetAppServiceRequest{AppServiceId: webName + "/"},
		&pb.GetAppServiceRequest{AppServiceId: webName + "/appServices/api"},
		&pb.PromoteAppServiceRequest{Environment: "prod", AppServiceId: "web", Source: webName, Message: webName},
		(*pb.ListClustersRequest)(nil),
	} {
		got, err := splitNames(request)
		require.NoError(t, err)
		require.Same(t, request, got)
	}
}

func TestANameInAnotherEnvironmentIsRefused(t *testing.T) {
	for _, environment := range []string{"prod", "environments/prod"} {
		_, err := splitNames(&pb.DeleteAppServiceRequest{Environment: environment, AppServiceId: webName})
		require.ErrorIs(t, err, ErrInvalidField)
		require.Equal(t, "environment", Violations(err)[0].GetField())
	}
}

func TestEveryIdOfARequestCanBeAName(t *testing.T) {
	known := []protoreflect.Name{"request_id"}
	for _, fields := range idFields {
		known = append(known, fields...)
	}
	protoregistry.GlobalFiles.RangeFilesByPackage("berth.v1", func(file protoreflect.FileDescriptor) bool {
		for s := range file.Services().Len() {
			for methods, m := file.Services().Get(s).Methods(), 0; m < methods.Len(); m++ {
				for fields, f := methods.Get(m).Input().Fields(), 0; f < fields.Len(); f++ {
					if name := fields.Get(f).Name(); strings.HasSuffix(string(name), "_id") {
						require.Contains(t, known, name, "add it to idFields")
					}
				}
			}
		}
		return true
	})
}
