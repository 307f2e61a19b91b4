package main

import (
	"fmt"
	"log"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// An error's status is in the comment on its reason. One that has none is never sent over REST.
var statusNote = regexp.MustCompile(` (?:HTTP (\d{3})(, with Retry-After)?|Sync only)\.$`)

const otherErrors = "OtherError"

// statuses are the errors that operations list, each with the test of which
// can get it. The others are left to the default response.
var statuses = map[int]func(rpc) bool{
	http.StatusBadRequest:            rpc.always,
	http.StatusUnauthorized:          rpc.needsToken,
	http.StatusForbidden:             rpc.needsToken,
	http.StatusNotFound:              func(r rpc) bool { return r.writes() || strings.Contains(r.path, "{") },
	http.StatusConflict:              rpc.writes,
	http.StatusGone:                  rpc.IsStreamingServer,
	http.StatusPreconditionFailed:    rpc.takesEtag,
	http.StatusRequestEntityTooLarge: rpc.writes,
	http.StatusUnprocessableEntity:   rpc.writes,
	http.StatusTooManyRequests:       rpc.always,
	http.StatusInternalServerError:   rpc.always,
	http.StatusServiceUnavailable:    rpc.always,
}

// addErrors defines the body of an error, and a response for each status.
func (f *finisher) addErrors() {
	reasons := enumSchema(find[protoreflect.EnumDescriptor](f.api, "Failure.Reason"))
	body := content{jsonType: {f.defineErrorBody(f.define("Reason", reasons))}}
	for i, reason := range reasons.Enum {
		note := statusNote.FindStringSubmatch(reasons.EnumDescriptions[i])
		if note == nil {
			log.Fatalf(`the comment on %s must end with its status, such as "HTTP 400."`, reason)
		}
		status, err := strconv.Atoi(note[1])
		if err != nil {
			continue
		}
		name := errorName(status)
		if f.Components.Responses[name] == nil {
			f.Components.Responses[name] = &response{Headers: headers("Request-Id"), Content: body}
		}
		answer := f.Components.Responses[name]
		meaning := strings.TrimSuffix(reasons.EnumDescriptions[i], note[0])
		answer.Description = strings.TrimSpace(fmt.Sprintf("%s\n\n`%s`: %s", answer.Description, reason, meaning))
		if note[2] != "" {
			answer.Headers = headers("Request-Id", "Retry-After")
		}
	}
	f.Components.Responses[errorName(http.StatusUnauthorized)].Headers = headers("Request-Id", "WWW-Authenticate")
}

func errorName(status int) string {
	if statuses[status] == nil {
		return otherErrors
	}
	return strings.ReplaceAll(http.StatusText(status), " ", "")
}

func listErrors(op *operation, r rpc) {
	const prefix = "#/components/responses/"
	for status, possible := range statuses {
		if possible(r) {
			op.Responses[strconv.Itoa(status)] = &response{Ref: prefix + errorName(status)}
		}
	}
	op.Responses["default"] = &response{Ref: prefix + otherErrors}
}
