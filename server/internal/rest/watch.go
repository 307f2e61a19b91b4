package rest

import (
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"

	pb "berth.dev/berth/gen/berth/v1"
)

const watchPath = "/v1/environments/{environment}/appServices:watch"

// watch streams the changes of apps.
func watch(mux *runtime.ServeMux, apps pb.AppServicesClient) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, pathParams map[string]string) {
		request := &pb.WatchAppServicesRequest{Environment: pathParams["environment"]}
		ctx, err := readStreamRequest(mux, r, pb.AppServices_WatchAppServices_FullMethodName, request, &request.Cursor)
		if err != nil {
			WriteError(w, err)
			return
		}
		stream, err := apps.WatchAppServices(ctx, request)
		if err != nil {
			WriteError(w, err)
			return
		}
		writeStream(w, r, stream)
	}
}
