package adopt

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Conflict says why an app cannot have an object that is not its own, or returns nil if it may adopt it.
func Conflict(app *berthv1.AppService, live child.Object, desired []child.Object) *finding.Finding {
	objection, hint := otherManager(app, live)
	switch {
	case objection != "":
	case !app.Spec.Adopt:
		objection = fmt.Sprintf("exists in namespace %s and does not belong to this app", app.Namespace)
		hint = reason.Lookup(reason.NameConflict).Hint
	default:
		if objection, hint = mismatch(app, live, desired); objection == "" {
			return nil
		}
	}
	return new(finding.New(reason.NameConflict, "%s %s.", child.KeyOf(live), objection).WithHint("%s", hint))
}

// otherManager says who else manages an object, if anyone does.
func otherManager(app *berthv1.AppService, object child.Object) (objection, hint string) {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	if annotations[berthv1.AnnotationOwner] != "" {
		if other := labels[berthv1.LabelApp]; other != "" && other != app.Name {
			return "belongs to app " + other, "Use another name, or delete that app with orphan and then set adopt."
		}
		return "belongs to an earlier app of this name", "Ask the cluster's operators to remove it, or its annotation " + berthv1.AnnotationOwner + " and then set adopt."
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return fmt.Sprintf("is controlled by %s %s", owner.Kind, owner.Name), "Use another name, or have that controller release it and then set adopt."
	}
	for _, deployer := range child.Deployers {
		if labels[deployer.Key]+annotations[deployer.Key] != "" {
			return "is managed by " + deployer.Name, fmt.Sprintf("Use another name, or release it from %s, remove its %s and set adopt.", deployer.Name, deployer.Key)
		}
	}
	return "", ""
}

// mismatch says why an object is not one that the spec could describe. Adopting it
// would then fail, or cut off whatever it serves now.
func mismatch(app *berthv1.AppService, live child.Object, desired []child.Object) (objection, hint string) {
	deployment := child.First[*appsv1.Deployment](desired)
	switch live := live.(type) {
	case *appsv1.Deployment:
		if !equality.Semantic.DeepEqual(live.Spec.Selector, deployment.Spec.Selector) {
			return selectorMismatch(live.Spec.Selector, deployment.Spec.Selector)
		}
	case *corev1.Service:
		if !selects(live.Spec.Selector, deployment.Spec.Template.Labels) {
			return "does not select this app's pods", "Add the labels that it selects to podLabels, or give service.name another value."
		}
		if child.Services.NeedsRecreating(live, child.First[*corev1.Service](desired)) {
			return "differs in having a cluster IP, which cannot change", fmt.Sprintf("Give service.name another value, or create the app again with service.headless %t.", live.Spec.ClusterIP == corev1.ClusterIPNone)
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		if snapshot.ScaleTarget(live) != app.Name {
			return "scales something else", "Remove autoscaling, or ask that object's owner to rename it."
		}
	case *networkingv1.Ingress:
		if slices.ContainsFunc(backends(live), func(name string) bool { return name != render.ServiceName(app) }) {
			return "also routes to something other than this app's Service", "Remove routes, so that the Ingress stays as it is."
		}
	case *policyv1.PodDisruptionBudget:
		if !IsOwnBudget(app, live) {
			return "covers other pods", "Ask that object's owner to rename it."
		}
	}
	return "", ""
}

func selectorMismatch(live, desired *metav1.LabelSelector) (objection, hint string) {
	objection = fmt.Sprintf("selects its pods by %s, the app by %s, and neither can change", metav1.FormatLabelSelector(live), metav1.FormatLabelSelector(desired))
	if len(live.MatchExpressions) > 0 {
		return objection, "A Deployment that selects by expression cannot be adopted. Give the app another name."
	}
	labels, _ := json.Marshal(live.MatchLabels) // Strings always have a JSON form.
	return objection, fmt.Sprintf("Delete the app with orphan, and create it again with selector %s.", labels)
}

// selects reports whether a Service's selector matches a pod's labels.
func selects(selector, pod map[string]string) bool {
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod))
}

// backends returns the Services that an Ingress routes to, and "" for anything else.
func backends(ingress *networkingv1.Ingress) (names []string) {
	add := func(backend networkingv1.IngressBackend) {
		names = append(names, ptr.Deref(backend.Service, networkingv1.IngressServiceBackend{}).Name)
	}
	if backend := ingress.Spec.DefaultBackend; backend != nil {
		add(*backend)
	}
	for _, rule := range ingress.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			add(path.Backend)
		}
	}
	return names
}

// IsOwnBudget recognises the budget that an orphaned app leaves behind. Any
// other has settings that a spec cannot hold, and stays its owner's.
func IsOwnBudget(app *berthv1.AppService, budget *policyv1.PodDisruptionBudget) bool {
	own := child.First[*policyv1.PodDisruptionBudget](render.Budget(app))
	return app.Spec.Adopt && own != nil && budget.Name == own.Name && child.Budgets.Hash(budget) == child.Budgets.Hash(own)
}
