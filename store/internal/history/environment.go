package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// ofEnvironment adds to the event of a write what is particular to environments. They
// hold nothing that a viewer may not see, so their events can give values.
func ofEnvironment(event *pb.Event, before, after *pb.Environment) {
	if after == nil {
		return
	}
	event.Changes = changedValues(before, after)
	switch freeze := after.GetFreeze(); {
	case before == nil && after.GetPreview() != nil:
		event.Summary = fmt.Sprintf("Forked from %s.", after.GetPreview().GetSource())
	case after.GetDeleteTime() != nil && before.GetDeleteTime() == nil:
		event.Type, event.Summary = pb.Event_DELETE_REQUESTED, "Asked the cluster to delete the preview."
	case freeze != nil && !proto.Equal(freeze, before.GetFreeze()):
		event.Type, event.Summary = pb.Event_FROZEN, "Froze the environment."
		if until := freeze.GetExpireTime(); until != nil {
			event.Summary = fmt.Sprintf("Froze the environment until %s.", until.AsTime().Format(time.RFC3339))
		}
	case freeze == nil && before.GetFreeze() != nil:
		event.Type, event.Summary = pb.Event_UNFROZEN, "Ended the freeze."
	case before != nil && len(event.GetChanges()) > 0:
		var phrases []string
		for _, change := range event.GetChanges() {
			phrases = append(phrases, fmt.Sprintf("%s from %.100s to %.100s", change.GetField(), orUnset(change.GetOldValue()), orUnset(change.GetNewValue())))
		}
		event.Summary = "Changed " + enumerate(phrases) + "."
	}
}

func orUnset(value string) string {
	if value == "" {
		return "unset"
	}
	return value
}

func changedValues(before, after *pb.Environment) (changes []*pb.ValueChange) {
	old, next := settingsOf(before), settingsOf(after)
	all := maps.Clone(old)
	maps.Copy(all, next)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if old[path] != next[path] {
			changes = append(changes, &pb.ValueChange{Field: path, OldValue: old[path], NewValue: next[path]})
		}
	}
	return changes
}

// settingsOf returns the JSON of each value that is set, by its path. A list is one value.
func settingsOf(environment *pb.Environment) map[string]string {
	values := map[string]string{}
	var add func(path string, value json.RawMessage)
	add = func(path string, value json.RawMessage) {
		var fields map[string]json.RawMessage
		if json.Unmarshal(value, &fields) != nil || len(fields) == 0 && path == ".policy.previews" {
			var compact bytes.Buffer
			_ = json.Compact(&compact, value) // It came from an encoder.
			values[path[1:]] = compact.String()
		}
		for key, inner := range fields {
			if path == ".labels" {
				add(fmt.Sprintf("%s[%q]", path, key), inner)
			} else {
				add(path+"."+key, inner)
			}
		}
	}
	settings, _ := protojson.Marshal(&pb.Environment{ // What has been validated always encodes.
		Labels: environment.GetLabels(), Policy: environment.GetPolicy(), Routing: environment.GetRouting(), ExpireTime: environment.GetExpireTime(),
	})
	add("", settings)
	return values
}
