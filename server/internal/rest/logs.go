package rest

import (
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"

	pb "berth.dev/berth/gen/berth/v1"
)

const logsPath = "/v1/environments/{environment}/appServices/{app_service_id}:logs"

// logs streams lines as a watch does its events.
func logs(mux *runtime.ServeMux, instances pb.InstancesClient) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, pathParams map[string]string) {
		request := &pb.StreamLogsRequest{Environment: pathParams["environment"], AppServiceId: pathParams["app_service_id"]}
		ctx, err := readStreamRequest(mux, r, pb.Instances_StreamLogs_FullMethodName, request, &request.Cursor)
		if err != nil {
			WriteError(w, err)
			return
		}
		stream, err := instances.StreamLogs(ctx, request)
		if err != nil {
			WriteError(w, err)
			return
		}
		writeStream(w, r, stream)
	}
}
