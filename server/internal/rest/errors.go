package rest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/server/internal/apierror"
)

// errorBody is AIP-193's JSON form of an error.
type errorBody struct {
	Error struct {
		Code    int               `json:"code"`
		Status  string            `json:"status"`
		Message string            `json:"message"`
		Details []json.RawMessage `json:"details"`
	} `json:"error"`
}

func newErrorBody(err error) errorBody {
	s := status.Convert(err)
	var body errorBody
	body.Error.Code, body.Error.Status, body.Error.Message = apierror.HTTPStatus(s), code.Code(s.Code()).String(), s.Message()
	body.Error.Details = []json.RawMessage{}
	for _, detail := range s.Proto().GetDetails() {
		if data, err := protojson.Marshal(detail); err == nil {
			body.Error.Details = append(body.Error.Details, data)
		}
	}
	return body
}

// WriteError answers a request with a status error.
func WriteError(w http.ResponseWriter, err error) {
	body := newErrorBody(err)
	w.Header().Set("Content-Type", "application/json")
	if w.Header().Get("Request-Id") == "" { // The request never reached the gRPC server.
		w.Header().Set("Request-Id", strings.ToLower(rand.Text()))
	}
	if body.Error.Code == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if apierror.Retryable(body.Error.Code) {
		w.Header().Set("Retry-After", strconv.Itoa(int(apierror.RetryAfter.Seconds())))
	}
	w.WriteHeader(body.Error.Code)
	_ = json.NewEncoder(w).Encode(body) // The caller may have left.
}

func routingError(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
	if code == http.StatusMethodNotAllowed {
		WriteError(w, apierror.New(pb.Failure_METHOD_NOT_ALLOWED, fmt.Sprintf("%.200q does not take %.20s", r.URL.Path, r.Method)))
		return
	}
	WriteError(w, apierror.New(pb.Failure_NOT_FOUND, fmt.Sprintf(
		"there is no route %.200q; the API is under /v1, and /docs lists its routes", r.URL.Path)))
}
