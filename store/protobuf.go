package store

import "google.golang.org/protobuf/proto"

// encoded passes a message as a bytea argument. A nil message is NULL.
type encoded struct{ message proto.Message }

// BytesValue implements pgtype.BytesValuer.
func (e encoded) BytesValue() ([]byte, error) { return proto.Marshal(e.message) }

// decoded scans a bytea column into a message. NULL leaves the message nil.
type decoded[T proto.Message] struct{ target *T }

func decode[T proto.Message](target *T) decoded[T] { return decoded[T]{target} }

// ScanBytes implements pgtype.BytesScanner.
func (d decoded[T]) ScanBytes(data []byte) error {
	if data == nil {
		return nil
	}
	*d.target = blank[T]()
	return proto.Unmarshal(data, *d.target)
}

func blank[T proto.Message]() T {
	var none T
	message, _ := none.ProtoReflect().Type().New().Interface().(T)
	return message
}

func exists(message proto.Message) bool { return message.ProtoReflect().IsValid() }
