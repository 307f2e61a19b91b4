package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

func TestOnlyAReconcilerIsGrantedACluster(t *testing.T) {
	for grant, want := range map[string]string{
		`"role": "reconciler", "cluster": "eu"`:        "",
		`"role": "viewer", "selector": {"a": "b"}`:     "",
		`"role": "reconciler", "environment": "-"`:     "grants[0].cluster",
		`"role": "reconciler", "selector": {"a": "b"}`: "grants[0].cluster",
		`"role": "admin", "cluster": "eu"`:             "grants[0].cluster",
		`"role": "admin", "selector": {}`:              "grants[0]",
	} {
		token := new(pb.Token)
		require.NoError(t, spec.ParseJSON([]byte(`{"displayName": "a", "grants": [{`+grant+`}]}`), token))
		require.Equal(t, want, strings.Join(blamed(t, spec.Validate(token)), " "), grant)
	}
}

func TestAWebhookURLIsCheckedAndNeverRepeated(t *testing.T) {
	for _, url := range []string{"https://example.com/hunter2?a=b", "http://[::1]:8080", "HTTPS://example.com"} {
		require.NoError(t, spec.Validate(&pb.Webhook{Url: url}), url)
	}
	for _, url := range []string{
		"", "/hunter2", "example.com/hunter2", "ftp://example.com/hunter2", "https:hunter2", "https://:80/hunter2", "https://a:hunter2@example.com",
		"https://example.com/hunter2#", "https://example.com/hunter2\n", "https://example.com/ hunter2", "https://example.com:70000/hunter2", "https://example.com:hunter2",
	} {
		err := spec.Validate(&pb.Webhook{Url: url})
		require.Equal(t, []string{"url"}, blamed(t, err), url)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
