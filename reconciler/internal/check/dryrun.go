package check

import (
	"context"
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/refusal"
)

// tryObjects tries each write that the plan calls for, even one that has to wait, and the pods that would follow.
func (c *Checker) tryObjects(ctx context.Context, planned plan.Plan, v *verdict) error {
	for _, object := range planned.Children {
		if !object.Differs() {
			continue
		}
		err := v.judge(c.tryWrite(ctx, object))
		switch desired := object.Desired.(type) {
		case *appsv1.Deployment:
			if err == nil && object == plan.ChildOf[*appsv1.Deployment](planned) {
				err = c.tryRollout(ctx, desired, child.As[*appsv1.Deployment](object.Live), planned.ChangesPods, v)
			}
		case *batchv1.CronJob:
			if err == nil {
				// Whether there is room for it depends on what runs when its time comes.
				_, err = c.tryPod(ctx, desired, desired.Spec.JobTemplate.Spec.Template)
				err = v.judge(unlessOverQuota(err))
			}
		}
		if err != nil {
			return err
		}
	}
	if planned.Start != nil {
		_, err := c.tryPod(ctx, planned.Start, planned.Start.Spec.Template)
		return v.judge(err)
	}
	return nil
}

func (c *Checker) tryWrite(ctx context.Context, object *child.Child) error {
	kind := child.KindOf(object.Desired)
	switch {
	case object.Live == nil:
		created := child.Clone(object.Desired)
		metadata.Merge(created, object.Desired)
		kind.Replace(created, object.Desired)
		return c.Client.Create(ctx, created, client.DryRunAll)
	case !object.Exists() || kind.NeedsRecreating(object.Live, object.Desired):
		return nil // Its successor cannot be tried while it holds the name.
	}
	next := object.Adjusted()
	if kind.Replace(next, object.Desired); !child.Is[*gatewayv1.HTTPRoute](next) {
		next.SetResourceVersion("") // A new status must not fail the trial. A custom resource insists on its version.
	}
	return c.Client.Update(ctx, next, client.DryRunAll)
}

// tryRollout tries one of a Deployment's pods, and works out what all of them would ask of a quota. live may be nil.
func (c *Checker) tryRollout(ctx context.Context, desired, live *appsv1.Deployment, changesPods bool, v *verdict) error {
	if replicasOf(desired) == 0 {
		v.demand = demandOf(desired, live, nil, changesPods)
		return nil
	}
	admitted, err := c.tryPod(ctx, desired, desired.Spec.Template)
	if v.demand = demandOf(desired, live, admitted, changesPods); !v.demand.needsRoom {
		err = unlessOverQuota(err) // The pod would take the place of one that runs.
	}
	return v.judge(err)
}

// tryPod returns the pod as admission would leave it, or nil.
func (c *Checker) tryPod(ctx context.Context, owner client.Object, template corev1.PodTemplateSpec) (*corev1.Pod, error) {
	template = *template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = owner.GetNamespace(), owner.GetName()
	if err := c.Client.Create(ctx, pod, client.DryRunAll); err != nil {
		return nil, client.IgnoreAlreadyExists(err)
	}
	return pod, nil
}

func unlessOverQuota(err error) error {
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota") {
		return nil
	}
	return err
}

// judge turns a refusal on its merits into a problem. It returns any other error, which says nothing of the app.
func (v *verdict) judge(err error) error {
	if err == nil {
		return nil
	}
	switch problem, fatal := refusal.Explain(err); {
	case fatal:
		v.add(problem)
	case apierrors.IsForbidden(err) && !lacksRight.MatchString(err.Error()):
		v.add(refusal.Denial(err.Error()))
	default:
		return err
	}
	return nil
}

// lacksRight matches RBAC's refusal of the reconciler itself.
var lacksRight = regexp.MustCompile(`is forbidden: User ".*" cannot \w+ resource`)
