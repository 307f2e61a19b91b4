package secrets

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// ErrInUse is wrapped by the refusal to take away what an app uses.
var ErrInUse = errors.New("is in use")

// References has, for the name of each Secret that a spec refers to, the keys that it names.
type References map[string][]string

// ReferencesOf finds the references in a spec or any part of one. It goes by the types
// of messages, so it also finds those in a field that is added later.
func ReferencesOf(message proto.Message) References {
	found := References{}
	found.walk(message.ProtoReflect())
	return found
}

// Names returns the Secrets' names in order.
func (r References) Names() []string { return slices.Sorted(maps.Keys(r)) }

// Uses reports whether an app refers to a secret.
func Uses(app *pb.AppService, id string) bool {
	_, uses := ReferencesOf(app.GetSpec())[id]
	return uses
}

func (r References) add(name string, keys ...string) {
	if name != "" {
		r[name] = append(r[name], keys...)
	}
}

func (r References) walk(message protoreflect.Message) {
	switch m := message.Interface().(type) {
	case *pb.AppServiceSpec:
		for _, pull := range m.GetImagePullSecrets() {
			r.add(pull.GetName())
		}
	case *pb.EnvVarSource:
		r.add(m.GetSecretKeyRef().GetName(), m.GetSecretKeyRef().GetKey())
	case *pb.EnvFromSource:
		r.add(m.GetSecretRef().GetName())
	case *pb.Route:
		r.add(m.GetTlsSecret())
	case *pb.SecretVolume:
		r.add(m.GetSecretName())
		for _, item := range m.GetItems() {
			r.add(m.GetSecretName(), item.GetKey())
		}
	case *structpb.Struct:
		r.walkPatch("", structpb.NewStructValue(m))
		return
	}
	for field, value := range message.Range {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				r.walk(value.List().Get(i).Message())
			}
		default:
			r.walk(value.Message())
		}
	}
}

// walkPatch finds the references in a part of a podPatch, which is the value of a field.
func (r References) walkPatch(field string, value *structpb.Value) {
	for _, item := range value.GetListValue().GetValues() {
		r.walkPatch(field, item)
	}
	object := value.GetStructValue().GetFields()
	switch name := object["name"].GetStringValue(); field {
	case "secretKeyRef":
		r.add(name, object["key"].GetStringValue())
	case "secretRef", "nodePublishSecretRef", "imagePullSecrets":
		r.add(name)
	case "secret": // A volume says secretName, and a source of a projected volume says name.
		name += object["secretName"].GetStringValue()
		r.add(name)
		for _, item := range object["items"].GetListValue().GetValues() {
			r.add(name, item.GetStructValue().GetFields()["key"].GetStringValue())
		}
	}
	for field, inner := range object {
		r.walkPatch(field, inner)
	}
}

// CheckChange refuses values that lack a key, or the type, which the secret's users rely on.
func CheckChange(stored *pb.Secret, next Values, users []*pb.AppService) error {
	if stored == nil || len(users) == 0 {
		return nil
	}
	if next.Type != stored.GetType() {
		return fmt.Errorf("%s %w by %s, so its type stays %s; give the new values another id", stored.GetName(), ErrInUse, appIDs(users), stored.GetType())
	}
	for _, key := range stored.GetKeys() {
		if _, kept := next.Data[key]; kept {
			continue
		}
		readers := slices.DeleteFunc(slices.Clone(users), func(app *pb.AppService) bool {
			return !slices.Contains(ReferencesOf(app.GetSpec())[names.ID(stored.GetName())], key)
		})
		if len(readers) > 0 {
			return fmt.Errorf("key %s of %s %w by %s; deploy without it first", key, stored.GetName(), ErrInUse, appIDs(readers))
		}
	}
	return nil
}

// CheckDelete refuses to delete a secret that apps use.
func CheckDelete(stored *pb.Secret, users []*pb.AppService) error {
	if len(users) == 0 {
		return nil
	}
	return fmt.Errorf("%s %w by %s; deploy without it first, or delete the app and wait until it is gone", stored.GetName(), ErrInUse, appIDs(users))
}

func appIDs(apps []*pb.AppService) string {
	var ids []string
	for _, app := range apps {
		ids = append(ids, names.ID(app.GetName()))
	}
	return enumerate(ids)
}

func enumerate(items []string) string {
	const most = 10
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
