package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

func TestAPolicyThatNothingCouldMeetIsRefused(t *testing.T) {
	for rules, want := range map[string]string{
		`"minReplicas": 2, "maxReplicas": 2`:                  "",
		`"minReplicas": 1, "maxReplicas": 0`:                  "policy.minReplicas",
		`"allowedServiceTypes": ["ClusterIP", "*", "Magic"]`:  "policy.allowedServiceTypes[2]",
		`"allowedRegistries": ["[::1]:5000", "https://a.io"]`: "policy.allowedRegistries[1]",
		`"allowedRegistries": ["acme/*"]`:                     "policy.allowedRegistries[0]",
		`"allowedRegistries": ["a.io/app:1"]`:                 "policy.allowedRegistries[0]",
		`"allowedHosts": ["*.a.io", "a.io/shop"]`:             "policy.allowedHosts[1]",
		`"allowedHosts": [""]`:                                "policy.allowedHosts[0]",
		`"allowedServiceAccounts": ["a-*", "shop/a"]`:         "policy.allowedServiceAccounts[1]",
		`"allowedAnnotations": ["a.io/*", "a.io/b: c"]`:       "policy.allowedAnnotations[1]",
	} {
		environment := new(pb.Environment)
		require.NoError(t, spec.ParseJSON([]byte(`{"cluster": "a", "policy": {`+rules+`}}`), environment))
		require.Equal(t, want, strings.Join(blamed(t, spec.Validate(environment)), " "), rules)
	}
}
