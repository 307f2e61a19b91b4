package rest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// route is what the proto says of one method's HTTP form.
type route struct {
	// method is the full name of the gRPC method.
	method  string
	request protoreflect.MessageType
	// body is the field that the body fills, "*" for the whole request, or empty.
	body string
}

// routeTable finds routes by method and path template.
type routeTable map[string]route

func routes() routeTable {
	table := routeTable{}
	protoregistry.GlobalFiles.RangeFilesByPackage("berth.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			methods := file.Services().Get(i).Methods()
			for j := range methods.Len() {
				table.add(methods.Get(j))
			}
		}
		return true
	})
	return table
}

func (t routeTable) add(method protoreflect.MethodDescriptor) {
	rule, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	request, err := protoregistry.GlobalTypes.FindMessageByName(method.Input().FullName())
	if err != nil {
		panic(err) // A file and its types are registered together.
	}
	for verb, path := range map[string]string{
		http.MethodGet: rule.GetGet(), http.MethodPost: rule.GetPost(), http.MethodPut: rule.GetPut(),
		http.MethodPatch: rule.GetPatch(), http.MethodDelete: rule.GetDelete(),
	} {
		if path != "" {
			t[verb+" "+path] = route{method: fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name()), request: request, body: rule.GetBody()}
		}
	}
}

// match returns the route of a request that the gateway has already matched.
func (t routeTable) match(r *http.Request) route {
	pattern, _ := runtime.HTTPPattern(r.Context())
	return t[r.Method+" "+strings.ReplaceAll(pattern.String(), "=*}", "}")]
}
