package mcpserver

import (
	"bytes"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	// maxReply is about 10,000 tokens of an assistant's context.
	maxReply = 32 << 10
	cutMark  = "\n[The reply is too long, and is cut off here.]"
)

// bounded is the last resort for a reply that its tool could not make fit.
func bounded(reply string) string {
	if len(reply) <= maxReply {
		return reply
	}
	return strings.ToValidUTF8(reply[:maxReply-len(cutMark)], "") + cutMark
}

// asJSON returns a message as the REST API would.
func asJSON(message proto.Message) (string, error) {
	data, err := protojson.Marshal(message)
	if err != nil {
		return "", err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, data)
	return compact.String(), err
}

// page is the input that every list has.
type page struct {
	PageToken string `json:"pageToken,omitempty" jsonschema:"the nextPageToken of the reply before"`
}

// fittingPage asks for ever smaller pages until one fits a reply. To drop
// items from a larger page would make its token skip them.
func fittingPage(size int32, list func(size int32) (proto.Message, error)) (string, error) {
	for ; ; size /= 2 {
		items, err := list(size)
		if err != nil {
			return "", err
		}
		if reply, err := asJSON(items); err != nil || len(reply) <= maxReply || size == 1 {
			return reply, err
		}
	}
}
