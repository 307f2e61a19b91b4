package main

import (
	"errors"
	"io"
	"log"
	"slices"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

const protoPackage = "berth.v1."

// What a comment in proto/ can say besides its description.
const (
	requiredMark = "Required."
	publicMark   = "It needs no token."
)

// api is the proto, with its comments and rules.
type api struct {
	files     *protoregistry.Files
	validator protovalidate.Validator
}

// readAPI reads a buf image, which is a FileDescriptorSet with more fields.
func readAPI(image io.Reader) (*api, error) {
	encoded, err := io.ReadAll(image)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(encoded, &set); err != nil {
		return nil, err
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, err
	}
	validator, err := protovalidate.New(protovalidate.WithExtensionTypeResolver(dynamicpb.NewTypes(files)))
	return &api{files, validator}, err
}

// find returns what a name stands for in Berth's package.
func find[D protoreflect.Descriptor](a *api, name string) D {
	found, _ := a.files.FindDescriptorByName(protoreflect.FullName(protoPackage + name))
	descriptor, ok := found.(D)
	if !ok {
		log.Fatalf("the proto has no fitting %s", name)
	}
	return descriptor
}

// required returns the JSON names of the fields that a message cannot do without.
// Few rules say so outright, so it asks which of them an empty message breaks.
func (a *api) required(message protoreflect.MessageDescriptor) (names []string) {
	err := a.validator.Validate(dynamicpb.NewMessage(message))
	broken, ok := errors.AsType[*protovalidate.ValidationError](err)
	if err != nil && !ok {
		log.Fatalf("check %s: %v", message.FullName(), err)
	}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		blames := func(v *protovalidate.Violation) bool { return v.FieldDescriptor == field }
		if ok && slices.ContainsFunc(broken.Violations, blames) || strings.Contains(commentOn(field), requiredMark) {
			names = append(names, field.JSONName())
		}
	}
	return names
}

func has(message protoreflect.MessageDescriptor, field protoreflect.Name) bool {
	return message.Fields().ByName(field) != nil
}

func commentOn(d protoreflect.Descriptor) string {
	return unwrap(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments)
}

// unwrap puts a comment on one line.
func unwrap(text string) string { return strings.Join(strings.Fields(text), " ") }
