package secrets

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func TestEverySpellingOfAReferenceIsFound(t *testing.T) {
	app := testkit.App(t, `{"spec": {
		"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "env", "key": "a"}}}, {"name": "B", "valueFrom": {"configMapKeyRef": {"name": "no", "key": "b"}}}],
		"envFrom": [{"secretRef": {"name": "from"}}, {"configMapRef": {"name": "no"}}],
		"sidecars": [{"name": "s", "envFrom": [{"secretRef": {"name": "sidecar"}}]}],
		"jobs": [{"name": "j", "env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "env", "key": "job"}}}]}],
		"volumes": [{"name": "v", "secret": {"secretName": "volume", "items": [{"key": "k", "path": "p"}]}}],
		"imagePullSecrets": [{"name": "pull"}], "routes": [{"host": "a.test", "tlsSecret": "tls"}], "podLabels": {"secretName": "no"},
		"podPatch": {
			"imagePullSecrets": [{"name": "patch-pull"}],
			"containers": [{"name": "no", "env": [{"name": "no", "valueFrom": {"secretKeyRef": {"name": "patch-env", "key": "e"}}}]}],
			"volumes": [{"name": "no", "projected": {"sources": [{"secret": {"name": "projected", "items": [{"key": "i"}]}}]}}, {"secret": {"secretName": "patch-volume"}}]
		}}}`)
	require.ElementsMatch(t, []string{"a", "job"}, ReferencesOf(app.GetSpec())["env"])
	found := ReferencesOf(app.GetSpec())
	delete(found, "env")
	require.Equal(t, References{
		"from": nil, "sidecar": nil, "volume": {"k"}, "pull": nil, "tls": nil, "patch-pull": nil, "patch-env": {"e"}, "projected": {"i"}, "patch-volume": nil,
	}, found)
}

func TestAPatchTreatsTextAndBytesAsOneSetOfKeys(t *testing.T) {
	present := Values{Type: TypeOpaque, Data: map[string][]byte{"a": []byte("1"), "b": {0}}}
	for patch, want := range map[string]map[string][]byte{
		`{"data": {"b": "2", "c": ""}}`:                       {"a": []byte("1"), "b": []byte("2"), "c": {}},
		`{"binaryData": {"a": "AQ=="}}`:                       {"a": {1}, "b": {0}},
		`{"data": {"b": null}}`:                               {"a": []byte("1")},
		`{"binaryData": {"a": null}}`:                         {"b": {0}},
		`{"data": {"a": null}, "binaryData": {"a": "AQ=="}}`:  {"a": {1}, "b": {0}},
		`{"type": null, "data": {"ghost": null}, "keys": []}`: present.Data,
	} {
		body := new(pb.Secret)
		paths, err := spec.ParseMergePatch([]byte(patch), body)
		require.NoError(t, err)
		got, err := Patch(present, body, paths)
		require.NoError(t, err, patch)
		require.True(t, got.Equal(Values{Type: TypeOpaque, Data: want}), "%s gives %v", patch, got)
	}
}

func TestARotationIsOverOnlyWhenNothingOlderIsLeft(t *testing.T) {
	present, older := names.NewSecretCopy("db"), names.NewSecretCopy("db")
	left := func(name string, holders ...*pb.SecretRemnant_Holder) *pb.SecretCensus {
		return &pb.SecretCensus{Remnants: []*pb.SecretRemnant{{Name: name, Holders: holders}}}
	}
	web := func(copyName string, state pb.AppServiceStatus_State) []*pb.AppService {
		return []*pb.AppService{{
			Name: "environments/dev/appServices/web", Secrets: []*pb.SecretPin{{Id: "db", Copy: copyName}}, Status: &pb.AppServiceStatus{State: state},
		}}
	}
	pod := &pb.SecretRemnant_Holder{App: "web", Object: "Pod/web-1"}
	for name, c := range map[string]struct {
		evidence Evidence
		want     pb.SecretStatus_State
	}{
		"nothing left":              {Evidence{Counted: true}, pb.SecretStatus_ROTATED},
		"another secret's remnant":  {Evidence{Counted: true, Census: left(names.NewSecretCopy("db-2"), pod)}, pb.SecretStatus_ROTATED},
		"a failure that holds none": {Evidence{Counted: true, Troubled: web(present, pb.AppServiceStatus_FAILED)}, pb.SecretStatus_ROTATED},
		"an outdated census":        {Evidence{}, pb.SecretStatus_ROTATING},
		"a copy with no holder":     {Evidence{Counted: true, Census: left(older)}, pb.SecretStatus_ROTATING},
		"a pod of no app":           {Evidence{Counted: true, Census: left(older, &pb.SecretRemnant_Holder{Object: "Pod/debug"})}, pb.SecretStatus_ROTATING},
		"an app with no pod yet":    {Evidence{Counted: true, Troubled: web(older, pb.AppServiceStatus_READY)}, pb.SecretStatus_ROTATING},
		"a failed rollout":          {Evidence{Counted: true, Census: left(older, pod), Troubled: web(present, pb.AppServiceStatus_FAILED)}, pb.SecretStatus_FAILED},
		"someone else's Secret":     {Evidence{Counted: true, NameTaken: true}, pb.SecretStatus_FAILED},
	} {
		c.evidence.Name, c.evidence.Copy = names.Secret{Environment: "dev", ID: "db"}, present
		require.Equal(t, c.want, c.evidence.Status().GetState(), name)
	}
}
