package main

import (
	"regexp"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// rpc is a method and its route.
type rpc struct {
	protoreflect.MethodDescriptor
	verb, path string
}

func (rpc) always() bool       { return true }
func (r rpc) writes() bool     { return has(r.Input(), "request_id") }
func (r rpc) needsToken() bool { return !strings.Contains(commentOn(r), publicMark) }

func (r rpc) takesEtag() bool {
	return has(r.Input(), "etag") || r.verb == "put" || r.verb == "patch"
}

// jsonName returns the JSON name of the request's field that has either name.
func (r rpc) jsonName(name string) string {
	if field := r.Input().Fields().ByName(protoreflect.Name(name)); field != nil {
		return field.JSONName()
	}
	return name
}

var (
	pathParameter = regexp.MustCompile(`\{\w+\}`)
	capital       = regexp.MustCompile(`\B[A-Z]`)
)

func (f *finisher) finishOperations() {
	drafts := f.Paths
	f.Paths = map[string]pathItem{}
	for path, item := range drafts {
		for verb, op := range item {
			r := rpc{find[protoreflect.MethodDescriptor](f.api, strings.Replace(op.ID, "_", ".", 1)), verb, path}
			f.finishOperation(op, r)
			route := pathParameter.ReplaceAllStringFunc(path, func(name string) string {
				return "{" + r.jsonName(strings.Trim(name, "{}")) + "}"
			})
			f.Paths[route] = item
		}
	}
}

func (f *finisher) finishOperation(op *operation, r rpc) {
	name := string(r.Name())
	op.ID = strings.ToLower(name[:1]) + name[1:]
	op.Summary = capital.ReplaceAllStringFunc(name, func(letter string) string { return " " + strings.ToLower(letter) })
	op.Description = commentOn(r)
	if !r.needsToken() {
		op.Security = []requirement{}
	}
	required := f.required(r.Input())
	for _, p := range op.Parameters {
		p.Name, p.Description = r.jsonName(p.Name), unwrap(p.Description)
		p.Required = p.Required || slices.Contains(required, p.Name)
	}
	op.Parameters = append(op.Parameters, r.requestHeaders()...)
	if op.RequestBody != nil {
		op.RequestBody = f.requestBody(op.RequestBody.Content[jsonType].Schema, r)
	}
	op.Responses = map[string]*response{"200": success(r)}
	listErrors(op, r)
}

func (f *finisher) requestBody(draft *schema, r rpc) *requestBody {
	rule, _ := proto.GetExtension(r.Options(), annotations.E_Http).(*annotations.HttpRule)
	if rule.GetBody() == "*" {
		f.finishMessage(draft, r.Input())
		return &requestBody{Required: draft.Required != nil, Content: content{jsonType: {f.define(schemaName(r.Input().FullName()), draft)}}}
	}
	field := r.Input().Fields().ByName(protoreflect.Name(rule.GetBody()))
	resource := schemaName(field.Message().FullName())
	if r.verb == "patch" {
		patch := media{f.patchOf(resource)}
		return &requestBody{Description: patchRules, Required: true, Content: content{"application/merge-patch+json": patch, jsonType: patch}}
	}
	return &requestBody{
		Description: commentOn(field),
		Required:    slices.Contains(f.required(r.Input()), field.JSONName()),
		Content:     content{jsonType: {ref(resource)}},
	}
}

func success(r rpc) *response {
	result := ref(schemaName(r.Output().FullName()))
	answer := &response{Description: "Success.", Headers: r.responseHeaders(), Content: content{jsonType: {result}}}
	switch {
	case r.IsStreamingServer():
		answer.Description = "A stream of events, one to a line. A failure in mid-stream is a last line in the form of an error.\n\n" +
			"With `Accept: text/event-stream` they are server-sent events, whose `id` is the cursor, and a failure is an `error` event. " +
			"The schema is that of one line, or of one event's `data`."
		event := media{&schema{AnyOf: []*schema{result, ref(errorBody)}}}
		answer.Content = content{"application/x-ndjson": event, "text/event-stream": event}
	case has(r.Input(), "allow_missing"):
		answer.Description = "Success. If `allowMissing` is set and there was nothing to remove, the body has only the `name`."
		onlyName := &schema{Type: types{"object"}, Required: []string{"name"}, Properties: map[string]*schema{"name": {Type: types{"string"}}}, MaxProperties: new(1)}
		answer.Content = content{jsonType: {&schema{AnyOf: []*schema{result, onlyName}}}}
	}
	return answer
}
