package server_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
)

// contract makes calls, and holds each against the OpenAPI file that the server serves.
type contract struct {
	t          *testing.T
	url, token string
	doc        *openapi3.T
	// seen has the statuses that each operation has answered with.
	seen map[string][]int
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// plainHeaders are HTTP's own, which an OpenAPI file does not list.
var plainHeaders = []string{"Cache-Control", "Content-Length", "Content-Type", "Date", "X-Accel-Buffering", "X-Content-Type-Options"}

func newContract(a *api, token string) *contract {
	doc, err := openapi3.NewLoader().LoadFromData([]byte(a.get("/openapi.json").Body))
	require.NoError(a.t, err)
	require.NoError(a.t, doc.Validate(a.t.Context()))
	// The file leaves room for later fields. Here, one that it lacks is a fault.
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return &contract{t: a.t, url: a.rest, token: token, doc: doc, seen: map[string][]int{}}
}

func (c *contract) routes() (all []*routers.Route) {
	for path, item := range c.doc.Paths.Map() {
		for method, operation := range item.Operations() {
			all = append(all, &routers.Route{Spec: c.doc, Path: path, PathItem: item, Method: method, Operation: operation})
		}
	}
	return all
}

// request returns a request, with the operation that it is for. line is a method and a path.
func (c *contract) request(line, body string, headers ...string) *openapi3filter.RequestValidationInput {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	headers = append([]string{"Authorization", "Bearer " + c.token, "Content-Type", "application/json"}, headers...)
	input := &openapi3filter.RequestValidationInput{
		Request:    testkit.Request(c.t, method, c.url+path, body, headers...),
		PathParams: map[string]string{},
		Options:    &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	for _, route := range c.routes() {
		pattern := regexp.MustCompile("^" + pathParameter.ReplaceAllString(route.Path, `(?P<$1>[^/:]+)`) + "$")
		if match := pattern.FindStringSubmatch(input.Request.URL.Path); match != nil && route.Method == method {
			input.Route = route
			for i, name := range pattern.SubexpNames() {
				input.PathParams[name] = match[i]
			}
		}
	}
	require.NotNil(c.t, input.Route, "the file has no operation for %s", line)
	return input
}

// ok makes a call that the file must allow, and that must succeed.
func (c *contract) ok(line, body string, headers ...string) testkit.Response {
	c.t.Helper()
	c.checkRequest(c.request(line, body, headers...))
	return c.expect(http.StatusOK, line, body, headers...)
}

func (c *contract) checkRequest(input *openapi3filter.RequestValidationInput) {
	c.t.Helper()
	require.NoError(c.t, openapi3filter.ValidateRequest(c.t.Context(), input))
	for name := range input.Request.URL.Query() {
		require.NotNil(c.t, input.Route.Operation.Parameters.GetByInAndName("query", name), "%s is not in the file", name)
	}
	for name := range input.Request.Header {
		listed := slices.ContainsFunc(input.Route.Operation.Parameters, func(p *openapi3.ParameterRef) bool { return strings.EqualFold(p.Value.Name, name) })
		require.True(c.t, listed || slices.Contains([]string{"Accept", "Authorization", "Content-Type"}, name), "%s is not in the file", name)
	}
}

// expect makes a call that must be answered with a status, in the form that the file gives for it.
func (c *contract) expect(status int, line, body string, headers ...string) testkit.Response {
	c.t.Helper()
	input := c.request(line, body, headers...)
	response, err := testkit.Do(input.Request)
	require.NoError(c.t, err)
	require.Equal(c.t, status, response.Code, "%s: %s", line, response.Body)
	c.checkResponse(input, response)
	return response
}

// checkResponse checks a whole response, or the head of a stream and one event.
func (c *contract) checkResponse(input *openapi3filter.RequestValidationInput, response testkit.Response) {
	c.t.Helper()
	operation := input.Route.Operation
	described := operation.Responses.Status(response.Code)
	require.NotNil(c.t, described, "%s does not list %d", operation.OperationID, response.Code)
	require.NoError(c.t, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.Code, Header: response.Header,
		Options: &openapi3filter.Options{ExcludeResponseBody: true},
	}), operation.OperationID)
	unlisted := response.Header.Clone()
	for name := range described.Value.Headers {
		unlisted.Del(name)
	}
	for name := range unlisted {
		require.Contains(c.t, plainHeaders, name, "%s does not list this header", operation.OperationID)
	}

	media := described.Value.Content[response.Header.Get("Content-Type")]
	require.NotNil(c.t, media, "%s does not list %s", operation.OperationID, response.Header.Get("Content-Type"))
	var body any
	require.NoError(c.t, json.Unmarshal([]byte(response.Body), &body))
	require.NoError(c.t, media.Schema.Value.VisitJSON(body, openapi3.VisitAsResponse()), operation.OperationID)
	c.seen[operation.OperationID] = append(c.seen[operation.OperationID], response.Code)
}
