package spec_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

const fuzzedApp = `{"name": "environments/dev/appServices/web", "uid": "u", "etag": "e", "generation": 3, "status": {"state": "READY"},
	"labels": {"a": "1", "b.io/c": "2"},
	"spec": {"image": "a", "replicas": 2, "args": ["x"], "resources": {"limits": {"cpu": 1}}, "livenessProbe": {"grpc": {"port": 1}}}}`

// checkMerge holds any merge to what callers rely on, and returns its result.
func checkMerge(t *testing.T, stored, patch *pb.AppService, paths []string) *pb.AppService {
	t.Helper()
	before := proto.CloneOf(stored)
	merged, err := spec.Merge(stored, patch, paths)
	canonical, maskErr := spec.CanonicalMask(patch, paths)
	require.Equal(t, err, maskErr)
	if blamed(t, err) != nil {
		return nil
	}
	require.True(t, proto.Equal(before, stored), "the stored app was changed in place")

	before.Labels, before.Annotations, before.Spec = merged.GetLabels(), merged.GetAnnotations(), merged.GetSpec()
	require.True(t, proto.Equal(before, merged), "a field that callers cannot write has changed: %v", merged)

	// Requests with one canonical mask share an idempotency digest, so they must do the same.
	again, err := spec.Merge(stored, patch, canonical)
	require.NoError(t, err)
	require.True(t, proto.Equal(merged, again), "%q gives %v\n%q gives %v", paths, merged, canonical, again)
	return merged
}

func FuzzParseMergePatch(f *testing.F) {
	for _, body := range []string{
		fuzzedApp, `{}`, `{"spec": null}`, `{"labels": {"a": null, "": "x", "d.e": "3"}}`, `{"labels": null, "uid": "v", "status": null}`,
		`{"spec": {"autoscaling": {"maxReplicas": "3"}, "liveness_probe": {"httpGet": {"port": "a"}}, "args": []}}`,
		`{"spec": {"podPatch": {"a": [null, {"b": 1e3}]}, "resources": {"limits": {"cpu": null, "memory": "1Gi"}}}}`,
		`{"spec": {"ports": [{"containerPort": 1}, null], "rollout": {"maxSurge": {}}}, "createTime": "2030-01-02T15:04:05Z"}`,
	} {
		f.Add(body)
	}
	stored := testkit.App(f, fuzzedApp)
	f.Fuzz(func(t *testing.T, body string) {
		testkit.Watchdog(t)
		patch := new(pb.AppService)
		paths, err := spec.ParseMergePatch([]byte(body), patch)
		if blamed(t, err) != nil {
			return
		}
		merged := checkMerge(t, stored, patch, paths)
		require.NotNil(t, merged, "the parser's own paths were refused: %q", paths)
		require.True(t, maps.Equal(patchedLabels(t, stored.GetLabels(), body), merged.GetLabels()), "labels are %v", merged.GetLabels())

		data, err := protojson.Marshal(merged)
		require.NoError(t, err)
		reread := new(pb.AppService)
		require.NoError(t, spec.ParseJSON(data, reread))
		require.True(t, proto.Equal(merged, reread), "%s", data)
	})
}

// patchedLabels is RFC 7396 for the labels alone.
func patchedLabels(t *testing.T, labels map[string]string, body string) map[string]string {
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(body, "\ufeff")), &fields))
	if fields["labels"] == nil {
		return labels
	}
	var changes map[string]*string
	require.NoError(t, json.Unmarshal(fields["labels"], &changes))
	if changes == nil {
		return nil
	}
	labels = maps.Clone(labels)
	for key, value := range changes {
		if delete(labels, key); value != nil {
			labels[key] = *value
		}
	}
	return labels
}

func FuzzUpdateMask(f *testing.F) {
	for _, mask := range []string{
		"*", "labels.a,labels.`b.io/c`", "spec,spec.image", "uid,status.state", "spec.ports.0", "labels.,labels.``",
		"spec.liveness_probe.httpGet.port,spec.resources.limits.cpu", "spec.replicas,spec.autoscaling.maxReplicas",
	} {
		f.Add(mask)
	}
	stored := testkit.App(f, fuzzedApp)
	patch := testkit.App(f, `{"uid": "v", "labels": {"a": "9", "d": "4"},
		"spec": {"image": "b", "autoscaling": {"maxReplicas": 3}, "livenessProbe": {"httpGet": {"port": 2}}}}`)
	f.Fuzz(func(t *testing.T, mask string) { checkMerge(t, stored, patch, strings.Split(mask, ",")) })
}
