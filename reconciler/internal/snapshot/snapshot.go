// Package snapshot holds what was seen of one app in the cluster, at one time.
// Much of it points into the cache, so nothing in it may be changed.
package snapshot

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

// Snapshot is all that planning and diagnosis know of the cluster.
type Snapshot struct {
	Time time.Time
	// Objects are those with the app's label, and whichever hold the names that it asks for.
	Objects map[child.Key]child.Object
	// Written records the last write of each of the app's objects.
	Written []berthv1.Child
	// Workloads are the app's Deployments with their pods.
	Workloads map[Role]Workload
	// Runs are the app's Jobs, whatever has started them.
	Runs []Run
	// PreDeploys is nil unless a run of preDeploy is due or under way.
	PreDeploys *PreDeploys
	// Autoscalers are all that scale the app's Deployment, whoever owns them.
	Autoscalers []autoscalingv2.HorizontalPodAutoscaler
	// Budgets are those of others that could cover the app's pods.
	Budgets []policyv1.PodDisruptionBudget
	// Configs are the Secrets and ConfigMaps that the app uses. A missing one is nil.
	Configs map[child.Key]*Config
	// Dependencies follow the order of spec.dependsOn.
	Dependencies []Dependency
	// HasGateways says that the cluster has the Gateway API.
	HasGateways bool
	// HasPrometheus says that checks can be sampled, and Answers has those that were, by name.
	HasPrometheus bool
	Answers       map[string]Answer
	// IngressClasses are nil unless the app has an Ingress, and Berth may read them.
	IngressClasses *networkingv1.IngressClassList
	// Events are about the pods that diagnosis has asked about, by their uid.
	Events map[types.UID]Events
}

// Config is what is kept of a Secret or a ConfigMap.
type Config struct {
	Keys []string
	Hash string
}

// Dependency is the state of something that a rollout waits for. It is zero if that does not exist.
type Dependency struct {
	App      *berthv1.AppService
	Resource *unstructured.Unstructured
	// NotAllowed says that apps may not wait for its kind.
	NotAllowed bool
	// Err says why it could not be read. That matters only to a rollout that waits.
	Err error
}

// Stable returns the workload that serves the app.
func (s *Snapshot) Stable() Workload { return s.Workloads[Stable] }

// Live returns the object that has the kind and name of a desired one, or nil.
func (s *Snapshot) Live(desired child.Object) child.Object { return s.Objects[child.KeyOf(desired)] }

// LastWrite returns the record of an object's last write, or zero.
func (s *Snapshot) LastWrite(desired child.Object) berthv1.Child {
	key := child.KeyOf(desired)
	if i := slices.IndexFunc(s.Written, func(c berthv1.Child) bool { return c.Kind == key.Kind && c.Name == key.Name }); i >= 0 {
		return s.Written[i]
	}
	return berthv1.Child{}
}

// ScaleTarget returns the name of the Deployment that an autoscaler scales, or "".
func ScaleTarget(autoscaler child.Object) string {
	if target := child.As[*autoscalingv2.HorizontalPodAutoscaler](autoscaler).Spec.ScaleTargetRef; target.Kind == "Deployment" {
		return target.Name
	}
	return ""
}

// Events are the Kubernetes Events about one pod.
type Events []corev1.Event

// Latest returns the last event that matches, or nil.
func (events Events) Latest(matches func(*corev1.Event) bool) (last *corev1.Event) {
	for i := range events {
		if event := &events[i]; matches(event) && (last == nil || !event.LastTimestamp.Before(&last.LastTimestamp)) {
			last = event
		}
	}
	return last
}

// Covers reports whether a budget selects a pod with these labels.
func Covers(budget *policyv1.PodDisruptionBudget, pod labels.Set) bool {
	selected, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selected.Matches(pod)
}
