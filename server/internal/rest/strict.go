package rest

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/gate"
)

// strict reads a request ahead of the generated handler, which would skip
// unknown parameters and odd headers in silence, could not name a faulty field,
// and knows nothing of merge patches. It hands on a request that is known to be
// good, with its body as protobuf, which is far cheaper to read a second time.
func strict(routes routeTable, entry *gate.Gate) runtime.Middleware {
	return func(next runtime.HandlerFunc) runtime.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request, pathParams map[string]string) {
			err := routes.match(r).read(w, r, pathParams, entry)
			switch _, invalid := errors.AsType[spec.Violations](err); {
			case errors.Is(err, spec.ErrTooLarge):
				WriteError(w, apierror.Wrap(pb.Failure_TOO_LARGE, err))
			case invalid:
				WriteError(w, apierror.Wrap(pb.Failure_INVALID_FIELD, err))
			case err != nil:
				WriteError(w, err)
			default:
				next(w, r, pathParams)
			}
		}
	}
}

// read takes in a request's body, but only from a caller with a good token.
func (rt route) read(w http.ResponseWriter, r *http.Request, pathParams map[string]string, entry *gate.Gate) error {
	if err := checkHeaders(r.Header); err != nil {
		return err
	}
	if r.ContentLength == 0 {
		return rt.vet(r, nil, pathParams)
	}
	release, err := entry.Reserve(r.Context(), rt.method, r.Header.Values("Authorization"))
	if err != nil {
		// Without this, net/http would wait for the body before it sends the refusal.
		w.Header().Set("Connection", "close")
		return err
	}
	defer release()
	data, err := readBody(w, r, entry.BodyTimeout)
	if err != nil {
		return err
	}
	done, err := entry.AwaitParser(r.Context(), len(data))
	if err != nil {
		return apierror.Wrap(pb.Failure_CANCELLED, err)
	}
	defer done()
	return rt.vet(r, data, pathParams)
}

func (rt route) vet(r *http.Request, data []byte, pathParams map[string]string) (err error) {
	request := rt.request.New()
	for name, value := range pathParams {
		if !utf8.ValidString(value) {
			return spec.Invalid(spec.FieldNamed(request.Descriptor(), name).JSONName(), "must be UTF-8")
		}
	}
	body := rt.bodyOf(request)
	var mask []string
	switch {
	case len(bytes.TrimSpace(data)) == 0:
	case body == nil && string(bytes.TrimSpace(data)) != "{}":
		return spec.Invalid("body", "must be empty; %s takes its options as query parameters", r.Method)
	case body != nil:
		if mask, err = spec.ParseMergePatch(data, body); err != nil {
			return err
		}
	}
	if err := rt.parseQuery(r.URL.RawQuery, request, pathParams); err != nil {
		return err
	}

	if r.Method == http.MethodPatch {
		completeMask(r.URL, mask)
	}
	if body == nil {
		return nil
	}
	// curl calls every body a form, which net/http would then consume as one.
	r.Header.Set("Content-Type", "application/json")
	data, err = proto.Marshal(body)
	r.Body = io.NopCloser(bytes.NewReader(data))
	return err
}

// completeMask gives a patch that has no mask the paths that its body names. JSON can also
// say frozen: false where protobuf cannot, so a mask of the whole policy is told of that.
func completeMask(address *url.URL, named []string) {
	query := address.Query()
	given := query.Get("updateMask") + query.Get("update_mask")
	switch paths := strings.Split(given, ","); {
	case given == "" && len(named) > 0:
		given = strings.Join(named, ",")
	case slices.Contains(named, spec.FreezePath) && (slices.Contains(paths, "*") || slices.Contains(paths, "policy")):
		given += "," + spec.FreezePath
	default:
		return
	}
	query.Del("update_mask")
	query.Set("updateMask", given)
	address.RawQuery = query.Encode()
}

func (rt route) bodyOf(request protoreflect.Message) proto.Message {
	switch rt.body {
	case "":
		return nil
	case "*":
		return request.Interface()
	default:
		return request.Mutable(spec.FieldNamed(request.Descriptor(), rt.body)).Message().Interface()
	}
}

func checkHeaders(header http.Header) error {
	for _, name := range forwardedHeaders {
		for _, value := range header.Values(name) {
			if !spec.IsPrintableASCII(value) {
				return spec.Invalid(name, "must be printable ASCII")
			}
		}
	}
	// One that cannot be metadata cannot be a token either.
	if !spec.IsPrintableASCII(strings.Join(header.Values("Authorization"), "")) {
		header.Del("Authorization")
	}
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request, bodyTimeout time.Duration) ([]byte, error) {
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(bodyTimeout)) // Every writer of net/http's supports it.
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, spec.MaxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, spec.ErrRequestTooLarge
	}
	if err != nil {
		return nil, spec.Invalid("body", "did not arrive whole within %s", bodyTimeout)
	}
	_ = controller.SetReadDeadline(time.Time{})
	return data, nil
}

func (rt route) parseQuery(raw string, request protoreflect.Message, pathParams map[string]string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return spec.Invalid("query", "is malformed; percent-encode its values")
	}
	var known []protoreflect.FieldDescriptor
	for i := range request.Descriptor().Fields().Len() {
		field := request.Descriptor().Fields().Get(i)
		if _, inPath := pathParams[string(field.Name())]; !inPath && string(field.Name()) != rt.body {
			known = append(known, field)
		}
	}
	var violations spec.Violations
	refuse := func(name, why string) {
		violations.Addf(spec.Path(spec.Clip(name)), "%s", why)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		values, field := query[name], spec.FieldNamed(request.Descriptor(), name)
		switch {
		case violations.Full():
		case !slices.Contains(known, field):
			refuse(name, "is not a parameter of this route; "+spec.SuggestAmong(known, name))
		case len(values) > 1 || name != field.JSONName() && query.Has(field.JSONName()):
			refuse(name, "is given more than once")
		case !utf8.ValidString(values[0]):
			refuse(name, "must be UTF-8")
		case runtime.PopulateQueryParameters(request.Interface(), url.Values{name: values}, utilities.NewDoubleArray(nil)) != nil:
			refuse(name, "must be "+spec.DescribeType(field))
		}
	}
	return violations.Err()
}
