package pg

import (
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"google.golang.org/protobuf/proto"
)

// Encoded passes a message as a bytea argument. A nil message is NULL.
type Encoded struct{ message proto.Message }

// Encode wraps a message.
func Encode(message proto.Message) Encoded { return Encoded{message} }

// BytesValue implements pgtype.BytesValuer.
func (e Encoded) BytesValue() ([]byte, error) { return proto.Marshal(e.message) }

// Decode scans a bytea column into a message. NULL leaves the message nil.
func Decode[T proto.Message](target *T) pgtype.BytesScanner { return decoded[T]{target} }

type decoded[T proto.Message] struct{ target *T }

func (d decoded[T]) ScanBytes(data []byte) error {
	if data == nil {
		return nil
	}
	*d.target, _ = (*d.target).ProtoReflect().Type().New().Interface().(T)
	return proto.Unmarshal(data, *d.target)
}

// Message reads a row whose only column is a message.
func Message[T proto.Message](row pgx.Row) (message T, err error) {
	err = row.Scan(Decode(&message))
	return message, err
}

// Column returns one value of each row, as an array for unnest.
func Column[Row, Value any](rows []Row, value func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

// Binder returns a function that adds text to args, and returns its placeholder.
func Binder(args pgx.NamedArgs) func(string) string {
	return func(value string) string {
		name := fmt.Sprintf("bound%d", len(args))
		args[name] = value
		return "@" + name + "::text"
	}
}
