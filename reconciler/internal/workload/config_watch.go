package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/observe"
	"berth.dev/berth/reconciler/internal/queue"
	"berth.dev/berth/reconciler/internal/render"
)

// watchConfigs hears of every change to a Secret or a ConfigMap. An informer would
// list and keep them all, and a cluster can have far more of them than of apps.
func (c *Controller) watchConfigs() error {
	clients, err := metadata.NewForConfigAndClient(c.manager.GetConfig(), c.manager.GetHTTPClient())
	if err != nil {
		return err
	}
	namespaces := c.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for kind, resource := range map[string]string{render.KindSecret: "secrets", render.KindConfigMap: "configmaps"} {
		for _, namespace := range namespaces {
			changes := changesOf(clients.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(namespace))
			reflector := toolscache.NewNamedReflector(resource, changes, new(metav1.PartialObjectMetadata), configChanges{c, kind, namespace}, 0)
			if err := c.manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
				reflector.RunWithContext(ctx)
				return nil
			})); err != nil {
				return err
			}
		}
	}
	return nil
}

// changesOnly lists nothing but the version to watch from.
type changesOnly struct{ *toolscache.ListWatch }

func changesOf(objects metadata.ResourceInterface) changesOnly {
	return changesOnly{&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			page, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
			if err != nil {
				return nil, err
			}
			return &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: page.ResourceVersion}}, nil
		},
		WatchFuncWithContext: objects.Watch,
	}}
}

// IsWatchListSemanticsUnSupported keeps the reflector from streaming the list instead.
func (changesOnly) IsWatchListSemanticsUnSupported() bool { return true }

// configChanges stands in for a reflector's store, and queues the apps that a change concerns.
type configChanges struct {
	*Controller
	kind, namespace string
}

func (n configChanges) Add(object any) error    { return n.Update(object) }
func (n configChanges) Delete(object any) error { return n.Update(object) }
func (n configChanges) Resync() error           { return nil }

func (n configChanges) Update(object any) error {
	if changed, ok := object.(metav1.Object); ok {
		n.notify(observe.ConfigKey{Key: child.Key{Kind: n.kind, Name: changed.GetName()}, Namespace: changed.GetNamespace()}, queue.Urgent)
	}
	return nil
}

// Replace is called when the watch starts afresh, and so may have missed anything.
func (n configChanges) Replace([]any, string) error {
	for _, key := range n.observer.Configs.Followed() {
		if key.Kind == n.kind && (n.namespace == metav1.NamespaceAll || n.namespace == key.Namespace) {
			n.notify(key, queue.Routine)
		}
	}
	return nil
}

func (n configChanges) notify(key observe.ConfigKey, priority int) {
	for _, app := range n.observer.Configs.Changed(key) {
		n.queue.AddAt(priority, ctrl.Request{NamespacedName: app})
	}
}
