package spec

import (
	"crypto/sha256"

	"google.golang.org/protobuf/proto"
)

// Digest returns a hash that is the same for equal messages. Servers compare
// digests during an upgrade, and protobuf does not promise the same bytes from
// one version to the next, so a test pins them.
func Digest(message proto.Message) ([]byte, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(message.ProtoReflect().Descriptor().FullName()), message)
	sum := sha256.Sum256(data)
	return sum[:], err
}
