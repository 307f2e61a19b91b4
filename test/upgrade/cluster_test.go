package upgrade

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// The folders of etcd that the tests look into.
const (
	appServices = "/registry/berth.dev/appservices"
	pods        = "/registry/pods"
	replicaSets = "/registry/replicasets"
)

// kinds are those that a fixture holds, by their folders in etcd.
var kinds = map[string]schema.GroupVersionKind{
	appServices:                          {Group: "berth.dev", Version: "v1", Kind: "AppService"},
	pods:                                 {Version: "v1", Kind: "Pod"},
	replicaSets:                          {Group: "apps", Version: "v1", Kind: "ReplicaSet"},
	"/registry/configmaps":               {Version: "v1", Kind: "ConfigMap"},
	"/registry/cronjobs":                 {Group: "batch", Version: "v1", Kind: "CronJob"},
	"/registry/deployments":              {Group: "apps", Version: "v1", Kind: "Deployment"},
	"/registry/horizontalpodautoscalers": {Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	"/registry/ingress":                  {Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
	"/registry/namespaces":               {Version: "v1", Kind: "Namespace"},
	"/registry/persistentvolumeclaims":   {Version: "v1", Kind: "PersistentVolumeClaim"},
	"/registry/persistentvolumes":        {Version: "v1", Kind: "PersistentVolume"},
	"/registry/poddisruptionbudgets":     {Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"},
	"/registry/secrets":                  {Version: "v1", Kind: "Secret"},
	"/registry/serviceaccounts":          {Version: "v1", Kind: "ServiceAccount"},
	"/registry/services/specs":           {Version: "v1", Kind: "Service"},
}

// objects returns what the apps' namespaces hold, and the namespaces themselves:
// the uid of kube-system is what Berth knows a cluster by.
func (s *site) objects() documents {
	objects := documents{}
	for prefix, kind := range kinds {
		for _, object := range s.list(s.t, kind) {
			if !slices.Contains([]string{"", "dev", "shop"}, object.GetNamespace()) || object.GetName() == "kube-root-ca.crt" {
				continue
			}
			object.SetResourceVersion("") // It is etcd's own.
			if prefix == pods || prefix == replicaSets {
				object.SetManagedFields(nil)
			}
			objects[path.Join(prefix, object.GetNamespace(), object.GetName())] = object.Object
		}
	}
	return objects
}

func (s *site) list(t require.TestingT, kind schema.GroupVersionKind) []unstructured.Unstructured {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind)
	require.NoError(t, s.kube.List(s.t.Context(), &list))
	return list.Items
}

func (s *site) create(manifest string) {
	s.t.Helper()
	object := new(unstructured.Unstructured)
	require.NoError(s.t, yaml.Unmarshal([]byte(manifest), object))
	require.NoError(s.t, s.kube.Create(s.t.Context(), object))
}

// running returns the uids of the ReplicaSets, and of their pods that are not stopping.
// Pods of jobs are left out, as a schedule may come due at any time.
func running(objects documents) map[string]string {
	uids := map[string]string{}
	for key, content := range objects {
		object := unstructured.Unstructured{Object: content}
		_, ofReplicaSet := object.GetLabels()["pod-template-hash"]
		if ofReplicaSet && object.GetDeletionTimestamp() == nil {
			uids[key] = string(object.GetUID())
		}
	}
	return uids
}

// writes returns what the reconciler has written, apart from status and events.
func (s *site) writes() (writes []string) {
	log, err := os.ReadFile(s.auditLog)
	require.NoError(s.t, err)
	for line := range bytes.Lines(log) {
		entry := decode[struct {
			Verb, RequestURI string
			ObjectRef        struct{ Resource, Subresource, Name string }
		}](s.t, line)
		target := entry.ObjectRef
		if target.Subresource != "status" && target.Resource != "events" && !strings.Contains(entry.RequestURI, "dryRun=") {
			writes = append(writes, entry.Verb+" "+target.Resource+"/"+target.Name)
		}
	}
	return writes
}
