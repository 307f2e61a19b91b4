package testkit

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// Response is the answer to a REST call.
type Response struct {
	Code   int
	Header http.Header
	Body   string
}

// Request returns a request as curl would send it. headers are names and values in turn.
func Request(tb testing.TB, method, url, body string, headers ...string) *http.Request {
	request, err := http.NewRequestWithContext(Context(tb), method, url, strings.NewReader(body))
	require.NoError(tb, err)
	if body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return request
}

// Do sends a request and reads the whole answer.
func Do(request *http.Request) (Response, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(data)}, err
}

// Call is [Request] and [Do].
func Call(tb testing.TB, method, url, body string, headers ...string) Response {
	tb.Helper()
	response, err := Do(Request(tb, method, url, body, headers...))
	require.NoError(tb, err)
	return response
}

// Into decodes a successful answer.
func (r Response) Into(tb testing.TB, message proto.Message) {
	tb.Helper()
	require.Equal(tb, http.StatusOK, r.Code, r.Body)
	require.NoError(tb, protojson.Unmarshal([]byte(r.Body), message))
}

// App returns the app in a successful answer.
func (r Response) App(tb testing.TB) *pb.AppService {
	tb.Helper()
	app := new(pb.AppService)
	r.Into(tb, app)
	return app
}

// Failed requires an error in the API's form, with a code and a reason, that
// blames exactly the given fields.
func (r Response) Failed(tb testing.TB, code int, reason string, fields ...string) {
	tb.Helper()
	var body struct {
		Error struct {
			Code    int
			Status  string
			Message string
			Details []struct {
				Reason          string
				FieldViolations []struct{ Field string }
			}
		}
	}
	require.Equal(tb, code, r.Code, r.Body)
	require.NoError(tb, json.Unmarshal([]byte(r.Body), &body), r.Body)
	require.Equal(tb, code, body.Error.Code)
	require.NotEmpty(tb, body.Error.Status)
	require.NotEmpty(tb, body.Error.Message)
	var gotReason string
	var gotFields []string
	for _, detail := range body.Error.Details {
		gotReason += detail.Reason
		for _, violation := range detail.FieldViolations {
			gotFields = append(gotFields, violation.Field)
		}
	}
	require.Equal(tb, reason, gotReason, r.Body)
	require.Equal(tb, fields, gotFields, r.Body)
}
