package check

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
)

// demand is what a rollout asks of a quota. A dry run cannot tell, as it counts one pod and forgets it.
type demand struct {
	// growth is how much more the app's pods take afterwards. It can be negative.
	growth corev1.ResourceList
	// pod is what one new pod takes, and needsRoom says that it must start before any old one stops.
	pod       corev1.ResourceList
	needsRoom bool
}

func replicasOf(deployment *appsv1.Deployment) int64 {
	if deployment == nil {
		return 0
	}
	return int64(ptr.Deref(deployment.Spec.Replicas, 1))
}

// demandOf takes a pod as admission has left it, or nil. live is nil for a new app.
func demandOf(desired, live *appsv1.Deployment, admitted *corev1.Pod, changesPods bool) demand {
	asked := usageOf(&corev1.Pod{Spec: desired.Spec.Template.Spec})
	d := demand{growth: corev1.ResourceList{}, pod: asked}
	if admitted != nil {
		d.pod = usageOf(admitted)
	}
	addTo(d.growth, d.pod, replicasOf(desired))
	if live != nil {
		had := usageOf(&corev1.Pod{Spec: live.Spec.Template.Spec})
		for name, amount := range d.pod {
			// A limit range or an injected sidecar has added as much to the old pods as to the new one.
			_, before := had[name]
			if _, after := asked[name]; before == after {
				addTo(had, corev1.ResourceList{name: amount}, 1)
				addTo(had, corev1.ResourceList{name: asked[name]}, -1)
			}
		}
		addTo(d.growth, had, -replicasOf(live))
	}
	d.needsRoom = replicasOf(desired) > replicasOf(live) || changesPods && replicasOf(desired) == replicasOf(live) && surges(desired)
	return d
}

// surges reports whether a rollout stops no old pod before a new one is ready.
func surges(deployment *appsv1.Deployment) bool {
	strategy, replicas := deployment.Spec.Strategy, int(replicasOf(deployment))
	unavailable := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}).MaxUnavailable, intstr.FromString("25%"))
	pods, _ := intstr.GetScaledValueFromIntOrPercent(&unavailable, replicas, false) // The API server has accepted it.
	return replicas > 0 && pods == 0 && strategy.Type != appsv1.RecreateDeploymentStrategyType
}

// usageOf counts a pod under every name by which a quota can bound it.
func usageOf(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	usage := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	limits := podresource.PodLimits(pod, podresource.PodResourcesOptions{})
	requests := maps.Clone(limits) // A request that is left out is the limit.
	maps.Copy(requests, podresource.PodRequests(pod, podresource.PodResourcesOptions{}))
	for name, amount := range requests {
		usage[name], usage["requests."+name] = amount, amount
	}
	for name, amount := range limits {
		usage["limits."+name] = amount
	}
	return usage
}

func addTo(sum, each corev1.ResourceList, times int64) {
	for name, amount := range each {
		total, more := sum[name].DeepCopy(), amount.DeepCopy()
		more.Mul(times)
		total.Add(more)
		sum[name] = total
	}
}

// checkQuotas has the apps take their shares in turn, and blames each that no longer fits.
// A quota with scopes is left to the dry run of the pod.
func checkQuotas(quotas []corev1.ResourceQuota, verdicts []verdict) {
	for _, quota := range quotas {
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		free := corev1.ResourceList{}
		addTo(free, quota.Spec.Hard, 1)
		addTo(free, quota.Status.Used, -1)
		for i := range verdicts {
			v := &verdicts[i]
			if !slices.ContainsFunc(v.problems, func(p berthv1.Problem) bool { return p.Reason == reason.QuotaExceeded }) && v.fits(quota, free) {
				addTo(free, v.demand.growth, -1)
			}
		}
	}
}

func (v *verdict) fits(quota corev1.ResourceQuota, free corev1.ResourceList) bool {
	for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
		needed, left, hard := v.demand.growth[name], free[name], quota.Spec.Hard[name]
		if pod := v.demand.pod[name]; v.demand.needsRoom && pod.Cmp(needed) > 0 {
			needed = pod
		}
		if needed.Sign() > 0 && needed.Cmp(left) > 0 {
			v.add(finding.New(reason.QuotaExceeded, "Its pods need %s more of %s, and quota %s has %s of %s left, counting the changes before this one.",
				&needed, name, quota.Name, &left, &hard).Problem)
			return false
		}
	}
	return true
}
