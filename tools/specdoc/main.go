// Command specdoc writes the reference page for an app's spec from the
// comments in proto/, so that the two cannot disagree.
//
//	buf build proto -o - | specdoc docs/spec.md
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

const specName = "berth.v1.AppServiceSpec"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: buf build proto -o - | specdoc FILE")
	}
	spec, err := readSpec(os.Stdin)
	if err != nil {
		log.Fatalf("read %s from standard input: %v", specName, err)
	}
	if err := os.WriteFile(os.Args[1], page(spec), 0o644); err != nil {
		log.Fatal(err)
	}
}

// readSpec finds the spec in a buf image, which is a FileDescriptorSet with more fields.
func readSpec(image io.Reader) (protoreflect.MessageDescriptor, error) {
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
	found, err := files.FindDescriptorByName(specName)
	if err != nil {
		return nil, err
	}
	spec, ok := found.(protoreflect.MessageDescriptor)
	if !ok {
		return nil, fmt.Errorf("%T is not a message", found)
	}
	return spec, nil
}
