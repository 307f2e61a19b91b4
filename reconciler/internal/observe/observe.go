// Package observe reads what an app has in the cluster into a snapshot. It changes nothing there.
package observe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/prometheus"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// The cache's indexes.
const (
	// ByApp finds objects by the name of their app. Others' objects are under "".
	ByApp = "app"
	// ByTarget finds autoscalers by the Deployment that they scale.
	ByTarget = "target"
)

// Config configures an observer.
type Config struct {
	Cluster *cluster.Client
	// Pods reads the logs of crashed containers. Without it, there is only what their status holds.
	Pods typedcorev1.PodsGetter
	// DependencyKinds are the kinds of resource that an app may wait for.
	DependencyKinds []schema.GroupKind
	// Prometheus is nil if there is none.
	Prometheus *prometheus.Client
	Log        *slog.Logger
}

// Observer takes snapshots.
type Observer struct {
	Config
	Configs *Configs
	// recent holds answers of the API server that are not worth asking for on every pass.
	recent *cache.Expiring
}

// New returns an observer.
func New(config Config) *Observer {
	return &Observer{Config: config, Configs: newConfigs(config.Cluster.Live), recent: cache.NewExpiring()}
}

// Fill reads the cluster into a snapshot that has its time, its record of writes and HasGateways.
func (o *Observer) Fill(ctx context.Context, app *berthv1.AppService, desired []child.Object, seen *snapshot.Snapshot) error {
	for _, dependency := range app.Spec.DependsOn {
		seen.Dependencies = append(seen.Dependencies, o.dependency(ctx, app.Namespace, dependency))
	}
	for _, read := range []func(context.Context, *berthv1.AppService, []child.Object, *snapshot.Snapshot) error{
		o.runs, o.neighbours, o.objects, o.workloads, o.canary, o.preDeploys, o.configs, o.ingressClasses,
	} {
		if err := read(ctx, app, desired, seen); err != nil {
			return err
		}
	}
	return nil
}

// indexed selects objects in the cache, without copying them.
func indexed(app *berthv1.AppService, index, value string) []client.ListOption {
	return []client.ListOption{client.InNamespace(app.Namespace), client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy}
}

// neighbours reads the objects that act on an app's pods without being its children.
func (o *Observer) neighbours(ctx context.Context, app *berthv1.AppService, _ []child.Object, seen *snapshot.Snapshot) error {
	var (
		autoscalers autoscalingv2.HorizontalPodAutoscalerList
		budgets     policyv1.PodDisruptionBudgetList
	)
	ofOthers := indexed(app, ByApp, "")
	if len(app.Spec.Selector) > 0 {
		// A selector of its own can find the pods of Berth's other apps too.
		ofOthers = []client.ListOption{client.InNamespace(app.Namespace), client.UnsafeDisableDeepCopy}
	}
	err := errors.Join(o.Cluster.List(ctx, &autoscalers, indexed(app, ByTarget, app.Name)...), o.Cluster.List(ctx, &budgets, ofOthers...))
	seen.Autoscalers, seen.Budgets = autoscalers.Items, budgets.Items
	return err
}

func (o *Observer) objects(ctx context.Context, app *berthv1.AppService, desired []child.Object, seen *snapshot.Snapshot) error {
	labelled, err := cluster.ListAll(ctx, o.Cluster, child.Kinds(seen.HasGateways), indexed(app, ByApp, app.Name)...)
	if err != nil {
		return err
	}
	seen.Objects = map[child.Key]child.Object{}
	for _, object := range labelled {
		seen.Objects[child.KeyOf(object)] = object
	}
	for _, object := range desired {
		if child.Is[*gatewayv1.HTTPRoute](object) && !seen.HasGateways {
			continue
		}
		live, err := cluster.Fetch(ctx, o.Cluster, client.ObjectKeyFromObject(object), child.KindOf(object).New)
		if err != nil {
			return fmt.Errorf("read %s: %w", child.KeyOf(object), err)
		}
		if seen.Objects[child.KeyOf(object)] = live; live == nil {
			delete(seen.Objects, child.KeyOf(object))
		}
	}
	return nil
}

func (o *Observer) configs(ctx context.Context, app *berthv1.AppService, desired []child.Object, seen *snapshot.Snapshot) (err error) {
	var keys []ConfigKey
	for _, use := range render.References(app, desired) {
		keys = append(keys, ConfigKey{use.Key, app.Namespace})
	}
	o.Configs.Follow(client.ObjectKeyFromObject(app), keys)
	seen.Configs = map[child.Key]*snapshot.Config{}
	for _, key := range keys {
		if _, done := seen.Configs[key.Key]; done {
			continue
		}
		if seen.Configs[key.Key], err = o.Configs.read(ctx, key); err != nil {
			return fmt.Errorf("read %s: %w", key.Key, err)
		}
	}
	return nil
}

// ingressClasses does without them if Berth may not read them, as it may be kept to some namespaces.
func (o *Observer) ingressClasses(ctx context.Context, _ *berthv1.AppService, desired []child.Object, seen *snapshot.Snapshot) (err error) {
	if slices.ContainsFunc(desired, child.Is[*networkingv1.Ingress]) {
		seen.IngressClasses, err = remember(o, "ingress classes", func() (*networkingv1.IngressClassList, error) {
			classes := new(networkingv1.IngressClassList)
			err := o.Cluster.Live.List(ctx, classes)
			if apierrors.IsForbidden(err) {
				return nil, nil
			}
			return classes, err
		})
	}
	return err
}

// remember returns a recent answer of the API server, or else asks again.
func remember[K comparable, V any](o *Observer, key K, read func() (V, error)) (V, error) {
	remembered, _ := o.recent.Get(key)
	if value, ok := remembered.(V); ok {
		return value, nil
	}
	value, err := read()
	if err == nil {
		o.recent.Set(key, value, 10*time.Second)
	}
	return value, err
}
