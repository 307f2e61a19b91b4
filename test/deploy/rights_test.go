package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/testkit"
)

type request = authorizationv1.ResourceAttributes

// allows asks the API server whether an account of berth-system may do something.
func (s *site) allows(account string, r request) bool {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:berth-system:" + account, ResourceAttributes: &r,
	}}
	require.NoError(s.t, s.kube.Create(s.t.Context(), review))
	return review.Status.Allowed
}

// generatedRights returns each thing that deploy/rbac/role.yaml allows.
func generatedRights(t *testing.T) (rights []request) {
	var role rbacv1.ClusterRole
	require.NoError(t, yaml.UnmarshalStrict([]byte(readFile(t, checkout, "deploy/rbac/role.yaml")), &role))
	for _, rule := range role.Rules {
		for _, path := range rule.Resources {
			resource, subresource, _ := strings.Cut(path, "/")
			for _, verb := range rule.Verbs {
				rights = append(rights, request{
					Verb: verb, Group: rule.APIGroups[0], Resource: resource, Subresource: subresource, Name: append(rule.ResourceNames, "")[0],
				})
			}
		}
	}
	return rights
}

func TestEachComponentHasItsRightsOnlyWhereItNeedsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.kubectl("create", "namespace", "shop")
	const link = `server: "berth:9090", cluster: home, token: {secret: token}`
	s.system.Install("everywhere", `{replicas: 0, component: reconciler, reconciler: {`+link+`}}`)
	s.system.Install("named", `{replicas: 0, crd: {install: false}, component: reconciler, reconciler: {namespaces: [shop], allowExec: true, `+link+`}}`)
	s.system.Install("operator", `{replicas: 0, crd: {install: false}}`)
	s.system.Install("server", `{replicas: 0, component: server, server: {database: {secret: db}, adminToken: {secret: admin}, tlsSecret: tls}}`)

	const clusterWide = ""
	places := []string{clusterWide, "berth-system", "shop", "default"}
	rights := generatedRights(t)
	require.Contains(t, rights, request{Verb: "get", Resource: "namespaces", Name: "kube-system"})
	for _, right := range rights {
		want := map[string][]string{"everywhere": places, "operator": places, "named": {"shop"}, "server": nil}
		switch {
		case right.Resource == "leases":
			own := []string{"berth-system"}
			want["everywhere"], want["operator"], want["named"] = own, own, own
		case right.Resource == "namespaces" && right.Name == "kube-system":
			want["operator"], want["named"] = nil, places
		case right.Subresource == "log" || right.Group == "metrics.k8s.io":
			want["operator"] = nil
		case right.Resource == "secrets" && (right.Verb == "create" || right.Verb == "delete"):
			want["operator"] = nil
		case right.Resource == "ingressclasses":
			want["named"] = places
		case right.Resource == "namespaces":
			want["operator"], want["named"] = nil, nil
		case right.Resource == "appservices" && right.Subresource == "" && slices.Contains([]string{"create", "update", "delete"}, right.Verb):
			want["operator"] = nil
		default:
			s.requireNamespaced(right)
		}
		for account, wanted := range want {
			testkit.Eventually(t, func(c *assert.CollectT) {
				for _, right.Namespace = range places {
					require.Equal(c, slices.Contains(wanted, right.Namespace), s.allows(account, right), "%s: %+v", account, right)
				}
			})
		}
	}
	for _, subresource := range []string{"exec", "portforward"} {
		for _, account := range []string{"everywhere", "named", "operator", "server"} {
			for _, place := range places {
				right := request{Verb: "create", Resource: "pods", Subresource: subresource, Namespace: place}
				require.Equal(t, account == "named" && place == "shop", s.allows(account, right), "%s: %+v", account, right)
			}
		}
	}
	require.False(t, s.allows("named", request{Verb: "get", Resource: "namespaces", Name: "default"}))
	require.Equal(t, "false", s.kubectl("-n", "berth-system", "get", "deployment", "server", "-o", "jsonpath={..automountServiceAccountToken}"))
}

// requireNamespaced fails for a resource that a Role would name in vain.
func (s *site) requireNamespaced(right request) {
	kind, err := s.kube.RESTMapper().KindFor(schema.GroupVersionResource{Group: right.Group, Resource: right.Resource})
	if err != nil {
		require.Equal(s.t, "httproutes", right.Resource, err)
		return
	}
	mapping, err := s.kube.RESTMapper().RESTMapping(kind.GroupKind())
	require.NoError(s.t, err)
	require.EqualValues(s.t, "namespace", mapping.Scope.Name(), "templates/rbac.yaml must grant %s cluster-wide", right.Resource)
}
