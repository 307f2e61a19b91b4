package history

import (
	"bytes"
	"fmt"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec/secrets"
)

// OfSecretVersion describes a new version by the keys that it changes. stored is nil
// for a new secret, and restores is the version that a rollback took the values from.
func OfSecretVersion(stored *pb.Secret, version, restores int32, before, after secrets.Values) *pb.Event {
	event := &pb.Event{Type: pb.Event_UPDATED, Generation: version}
	var changed []string
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(stored.GetKeys(), after.Keys())))) {
		was, had := before.Data[key]
		if is, has := after.Data[key]; !had || !has || !bytes.Equal(was, is) {
			changed = append(changed, key)
		}
	}
	for _, key := range changed[:min(len(changed), maxFields)] {
		event.ChangedFields = append(event.ChangedFields, fmt.Sprintf("data[%.100q]", key))
	}
	switch {
	case stored == nil:
		event.Type, event.Summary = pb.Event_CREATED, fmt.Sprintf("Created with %s.", enumerate(changed))
	case restores > 0:
		event.Type, event.Summary = pb.Event_ROLLED_BACK, fmt.Sprintf("Version %d has the values of version %d again.", version, restores)
	case len(changed) == 0:
		event.Summary = fmt.Sprintf("Version %d changes no value.", version)
	default:
		event.Summary = fmt.Sprintf("Version %d changes %s.", version, enumerate(changed))
	}
	return event
}

// OfRevocation describes the revocation of a secret's older versions.
func OfRevocation(secret *pb.Secret) *pb.Event {
	return &pb.Event{Type: pb.Event_SECRET_REVOKED, Generation: secret.GetVersion(), Summary: fmt.Sprintf("Revoked every version but %d.", secret.GetVersion())}
}

// OfRotation describes the proof that a secret's older versions are gone.
func OfRotation(secret *pb.Secret) *pb.Event {
	return &pb.Event{
		Type: pb.Event_SECRET_ROTATED, Resource: secret.GetName(), Generation: secret.GetVersion(),
		Summary: fmt.Sprintf("Nothing holds any version but %d.", secret.GetVersion()),
	}
}

func changesVersions(before, after *pb.AppService) bool {
	return !slices.EqualFunc(before.GetSecrets(), after.GetSecrets(), func(a, b *pb.SecretPin) bool { return a.GetVersion() == b.GetVersion() })
}

// summarizeSecrets describes a write that changed only the versions that an app runs with.
func summarizeSecrets(before, after *pb.AppService) string {
	var taken []string
	for _, pin := range after.GetSecrets() {
		if secrets.PinOf(before, pin.GetId()).GetVersion() != pin.GetVersion() {
			taken = append(taken, fmt.Sprintf("version %d of secret %s", pin.GetVersion(), pin.GetId()))
		}
	}
	if len(taken) == 0 {
		return "No longer takes a secret from Berth."
	}
	return "Took " + enumerate(taken) + "."
}
