package main

var (
	idempotencyKey = requestHeader("Idempotency-Key",
		"Up to 255 printable ASCII characters, such as a UUID. For 24 hours, a repeat of the request gets the first response.")
	ifMatch     = requestHeader("If-Match", "Write only if the resource still has this etag.")
	ifNoneMatch = requestHeader("If-None-Match", "With `*`, write only if the resource does not exist yet.", "*")
	lastEventID = requestHeader("Last-Event-ID", "A cursor, as a browser sends it on reconnecting. It overrides the parameter.")
)

var responseHeaders = map[string]*header{
	"Request-Id": {
		Description: "The call's idempotency key or, if it had none, an id that the server made. The history names the call by it.",
		Required:    true, Schema: typed("string", ""),
	},
	"ETag": {
		Description: "The resource's `etag`, in quotes.",
		Schema:      typed("string", ""),
	},
	"Idempotent-Replayed": {
		Description: "Present if this is the stored response to an earlier request with the same key.",
		Schema:      &schema{Type: types{"string"}, Enum: []string{"true"}},
	},
	"Retry-After": {
		Description: "How many seconds to wait before trying again.",
		Required:    true, Schema: typed("integer", ""),
	},
	"WWW-Authenticate": {
		Description: "`Bearer`.",
		Required:    true, Schema: typed("string", ""),
	},
}

func requestHeader(name, description string, values ...string) *parameter {
	return &parameter{Name: name, In: "header", Description: description, Schema: &schema{Type: types{"string"}, Enum: values}}
}

// headers returns references to some of responseHeaders.
func headers(names ...string) map[string]*header {
	references := map[string]*header{}
	for _, name := range names {
		references[name] = &header{Ref: "#/components/headers/" + name}
	}
	return references
}

func (r rpc) requestHeaders() (parameters []*parameter) {
	if r.writes() {
		parameters = append(parameters, idempotencyKey)
	}
	if r.takesEtag() {
		parameters = append(parameters, ifMatch)
	}
	if r.verb == "put" {
		parameters = append(parameters, ifNoneMatch)
	}
	if r.IsStreamingServer() {
		parameters = append(parameters, lastEventID)
	}
	return parameters
}

func (r rpc) responseHeaders() map[string]*header {
	names := []string{"Request-Id"}
	if has(r.Output(), "etag") {
		names = append(names, "ETag")
	}
	if r.writes() {
		names = append(names, "Idempotent-Replayed")
	}
	return headers(names...)
}
