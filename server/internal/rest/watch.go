package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
)

const watchPath = "/v1/environments/{environment}/appServices:watch"

// watch streams events as JSON lines or as server-sent events. The generated
// handler would wrap each in {"result": …}, and has no way to resume.
func watch(mux *runtime.ServeMux, apps pb.AppServicesClient) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, pathParams map[string]string) {
		stream, err := openWatch(mux, apps, r, pathParams["environment"])
		if err != nil {
			WriteError(w, err)
			return
		}
		// The first event comes at once. Until then a failure can have its own HTTP code.
		event, err := stream.Recv()
		answer, _ := stream.Header() // Any failure is Recv's too.
		copyRequestID(w, answer)
		if err != nil {
			WriteError(w, err)
			return
		}
		contentType, write := "application/x-ndjson", writeLine
		if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
			contentType, write = "text/event-stream", writeServerSentEvent
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("X-Accel-Buffering", "no") // Asks nginx not to hold events back.
		controller := http.NewResponseController(w)
		for ; err == nil; event, err = stream.Recv() {
			write(w, "id: "+event.GetCursor(), oneLine(event))
			if controller.Flush() != nil {
				return
			}
		}
		if data, err := json.Marshal(newErrorBody(err)); err == nil {
			write(w, "event: error", data)
		}
	}
}

func openWatch(mux *runtime.ServeMux, apps pb.AppServicesClient, r *http.Request, environment string) (grpc.ServerStreamingClient[pb.WatchAppServicesResponse], error) {
	ctx, err := runtime.AnnotateContext(r.Context(), mux, r, pb.AppServices_WatchAppServices_FullMethodName)
	if err != nil {
		return nil, err
	}
	request := &pb.WatchAppServicesRequest{Environment: environment}
	if err := runtime.PopulateQueryParameters(request, r.URL.Query(), utilities.NewDoubleArray(nil)); err != nil {
		return nil, err
	}
	// A browser reconnects to the same URL, so the header is the newer of the two.
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		request.Cursor = strings.ToValidUTF8(id, "?")
	}
	return apps.WatchAppServices(ctx, request)
}

// oneLine relies on json.Compact, as protojson promises nothing about white space.
func oneLine(event *pb.WatchAppServicesResponse) []byte {
	var line bytes.Buffer
	data, _ := protojson.Marshal(event) // It was just decoded, so it is well formed.
	_ = json.Compact(&line, data)
	return line.Bytes()
}

// These put an event on the wire. Only a server-sent event has room for a field
// besides its data. Write errors surface at the next flush.
func writeLine(w io.Writer, _ string, data []byte) { fmt.Fprintf(w, "%s\n", data) }

func writeServerSentEvent(w io.Writer, field string, data []byte) {
	fmt.Fprintf(w, "%s\ndata: %s\n\n", field, data)
}
