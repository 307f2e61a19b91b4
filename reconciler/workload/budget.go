package workload

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// renderBudget paces a drain and never blocks one: the percentage is rounded up,
// so one pod may always go, and so may any pod that is not ready.
func renderBudget(app *berthv1.AppService) []client.Object {
	if _, most := replicaRange(app); most < 2 {
		return nil
	}
	return []client.Object{&policyv1.PodDisruptionBudget{
		ObjectMeta: objectMeta(app, app.Name),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: ownPods(app)},
			MaxUnavailable:             new(intstr.FromString("25%")),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}}
}

// ownPods selects the app's pods and no other app's, whatever spec.selector is.
func ownPods(app *berthv1.AppService) map[string]string {
	return map[string]string{berthv1.LabelApp: app.Name}
}

var budgets = kindFor[*policyv1.PodDisruptionBudget, *policyv1.PodDisruptionBudgetList]{
	hashOf:    func(budget *policyv1.PodDisruptionBudget) string { return berthv1.Hash(budget.Spec) },
	replaceIn: func(next, desired *policyv1.PodDisruptionBudget) { next.Spec = desired.Spec },
}

// isAdoptableBudget recognises the budget that an orphaned app leaves behind. Any
// other has settings that a spec cannot hold, and stays its owner's.
func isAdoptableBudget(app *berthv1.AppService, budget *policyv1.PodDisruptionBudget) bool {
	own := first[*policyv1.PodDisruptionBudget](renderBudget(app))
	return app.Spec.Adopt && own != nil && budget.Name == own.Name && budgets.hash(budget) == budgets.hash(own)
}

// yieldBudget drops the app's budget if someone else's covers its pods.
// Kubernetes refuses to evict a pod that has two.
func (p *pass) yieldBudget(ctx context.Context, desired []client.Object) ([]client.Object, error) {
	var others policyv1.PodDisruptionBudgetList
	if err := p.cluster.List(ctx, &others, client.InNamespace(p.app.Namespace), client.MatchingFields{byApp: ""}); err != nil {
		return nil, err
	}
	pods := first[*appsv1.Deployment](desired).Spec.Template.Labels
	for i := range others.Items {
		budget := &others.Items[i]
		if covers(budget, pods) && !owns(p.app, budget) && !isAdoptableBudget(p.app, budget) {
			return without[*policyv1.PodDisruptionBudget](desired), nil
		}
	}
	return desired, nil
}

// widenBudget has the budget select by spec.selector, for adopted pods that lack
// Berth's label. It drops the budget if that takes in a pod that has another, such as a canary.
func (p *pass) widenBudget(ctx context.Context) error {
	own := childOf[*policyv1.PodDisruptionBudget](p)
	if own == nil {
		return nil
	}
	var all policyv1.PodDisruptionBudgetList
	if err := p.cluster.List(ctx, &all, client.InNamespace(p.app.Namespace)); err != nil {
		return err
	}
	as[*policyv1.PodDisruptionBudget](own.desired).Spec.Selector.MatchLabels = selector(p.app)
	for i := range all.Items {
		other := &all.Items[i]
		if other.Name != own.desired.GetName() && slices.ContainsFunc(p.running.pods, func(pod corev1.Pod) bool { return covers(other, pod.Labels) }) {
			p.children = slices.DeleteFunc(p.children, func(c *child) bool { return c == own })
		}
	}
	return nil
}

func covers(budget *policyv1.PodDisruptionBudget, pod labels.Set) bool {
	selected, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selected.Matches(pod)
}
