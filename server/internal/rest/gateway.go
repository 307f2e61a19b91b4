// Package rest serves the API as JSON over HTTP. It is a client of the gRPC
// server, so both protocols pass through the same checks.
package rest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/server/internal/gate"
)

// forwardedHeaders reach the server as metadata of the same name, as does Authorization.
var forwardedHeaders = []string{"Idempotency-Key", "If-Match", "If-None-Match", "Traceparent"}

// New returns the handler of every route under /v1.
func New(ctx context.Context, conn *grpc.ClientConn, entry *gate.Gate) (http.Handler, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, new(codec)),
		runtime.WithMiddlewares(strict(routes(), entry)),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithErrorHandler(func(ctx context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
			answer, _ := runtime.ServerMetadataFromContext(ctx)
			copyRequestID(w, answer.HeaderMD)
			WriteError(w, err)
		}),
		runtime.WithRoutingErrorHandler(routingError),
		runtime.WithIncomingHeaderMatcher(func(name string) (string, bool) {
			return strings.ToLower(name), slices.Contains(forwardedHeaders, name)
		}),
		runtime.WithOutgoingHeaderMatcher(func(key string) (string, bool) {
			return key, key == "idempotent-replayed" || key == "request-id"
		}),
		runtime.WithForwardResponseOption(setEtag),
	)
	err := errors.Join(
		pb.RegisterAppServicesHandler(ctx, mux, conn),
		pb.RegisterReleasesHandler(ctx, mux, conn),
		pb.RegisterEnvironmentsHandler(ctx, mux, conn),
		pb.RegisterClustersHandler(ctx, mux, conn),
		pb.RegisterHistoryHandler(ctx, mux, conn),
		pb.RegisterWebhooksHandler(ctx, mux, conn),
		pb.RegisterSecretsHandler(ctx, mux, conn),
		pb.RegisterTasksHandler(ctx, mux, conn),
		pb.RegisterTokensHandler(ctx, mux, conn),
		pb.RegisterRecoveryHandler(ctx, mux, conn),
		pb.RegisterIdentityHandler(ctx, mux, conn),
		pb.RegisterInstancesHandler(ctx, mux, conn),
		// Registered last, so that they take the generated handlers' places.
		mux.HandlePath(http.MethodGet, logsPath, logs(mux, pb.NewInstancesClient(conn))),
		mux.HandlePath(http.MethodGet, watchPath, watch(mux, pb.NewAppServicesClient(conn))),
	)
	serveTerminal := terminal(pb.NewInstancesClient(conn))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == terminalPath {
			serveTerminal(w, r)
			return
		}
		// Status moves without the etag, so no cache may answer for the server.
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	}), err
}

func copyRequestID(w http.ResponseWriter, answer metadata.MD) {
	for _, id := range answer.Get("request-id") {
		w.Header().Set("Request-Id", id)
	}
}

func setEtag(_ context.Context, w http.ResponseWriter, response proto.Message) error {
	if resource, ok := response.(interface{ GetEtag() string }); ok && resource.GetEtag() != "" {
		w.Header().Set("ETag", strconv.Quote(resource.GetEtag()))
	}
	return nil
}

// codec reads the bodies that [strict] hands on, and writes JSON.
type codec struct{ runtime.JSONPb }

// Marshal ends a body with a newline, for terminals.
func (c *codec) Marshal(v any) ([]byte, error) {
	data, err := c.JSONPb.Marshal(v)
	return append(data, '\n'), err
}

func (*codec) NewDecoder(body io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(v any) error {
		message, whole := v.(proto.Message)
		if !whole {
			// The body is one field of the request, and v is that field's address.
			field := reflect.ValueOf(v).Elem()
			field.Set(reflect.New(field.Type().Elem()))
			message, _ = reflect.TypeAssert[proto.Message](field)
		}
		data, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return proto.Unmarshal(data, message)
	})
}
