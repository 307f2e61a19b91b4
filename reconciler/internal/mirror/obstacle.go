package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// obstacleError is a reason not to mirror an intent that retrying cannot remove.
type obstacleError berthv1.Problem

func (e obstacleError) Error() string { return e.Message }

// explain turns a failure to mirror into a status for the API, keeping the conditions'
// times from the one before. It returns the error again if a retry could help.
func explain(failure error, before *berthv1.AppServiceStatus) (*berthv1.AppServiceStatus, error) {
	if failure == nil {
		return nil, nil
	}
	problem, fatal := refusal.Explain(failure)
	if obstacle, ok := errors.AsType[obstacleError](failure); ok {
		problem, fatal, failure = berthv1.Problem(obstacle), true, nil
	}
	state := berthv1.Progressing
	if fatal {
		state = berthv1.Failed
	}
	status := cmp.Or(before.DeepCopy(), new(berthv1.AppServiceStatus))
	status.Declare(state, []berthv1.Problem{problem})
	return status, failure
}

func outdated() error {
	return obstacleError{
		Reason:  reason.ReconcilerOutdated,
		Message: "The spec uses fields that this cluster's reconciler does not know.",
		Hint:    "Upgrade the reconciler to the server's version, or leave out the new fields.",
	}
}

func altered() error {
	return obstacleError{
		Reason:  reason.AdmissionDenied,
		Message: "The cluster changed the AppService as it stored it, so it is not the spec that was asked for.",
		Hint:    "Ask the cluster's operators to install this version's CRD, and to exempt AppServices from mutating admission.",
	}
}

func heldByFinalizers(app *berthv1.AppService) error {
	return obstacleError{
		Reason:  reason.ObjectTerminating,
		Message: fmt.Sprintf("AppService %s is being deleted, and waits for the finalizers %v.", app.Name, app.Finalizers),
		Hint:    "If this lasts, ask the cluster's operators about them.",
	}
}

func notServed(app *berthv1.AppService) error {
	return obstacleError{
		Reason:  reason.NamespaceNotServed,
		Message: fmt.Sprintf("This cluster's reconciler does not serve namespace %s.", app.Namespace),
		Hint:    "Ask the cluster's operators to add it to the reconciler's --namespaces.",
	}
}

func nameTaken(app *berthv1.AppService) error {
	return obstacleError{
		Reason:  reason.NameConflict,
		Message: fmt.Sprintf("AppService %s exists in namespace %s and was not made through Berth's API.", app.Name, app.Namespace),
		Hint:    "Delete that object, or give the app another name.",
	}
}

// storeBehind covers a lost write that the server did not find when the link opened.
func storeBehind(present *berthv1.AppService) error {
	return obstacleError{
		Reason: reason.StoreBehindCluster,
		Message: fmt.Sprintf("The cluster runs a write from %s that is later than the database's last. The app is left as it is.",
			present.WriteTime().Format(time.RFC3339)),
		Hint: "Check that the database's clock is right. Then apply the spec that should run, with a change so that it is a new write.",
	}
}

// stall returns the obstacle of an intent that has stalled, keeping the conditions' times from the one before.
func (c *Controller) stall(ctx context.Context, key types.NamespacedName, problem berthv1.Problem, before *berthv1.AppServiceStatus) *berthv1.AppServiceStatus {
	status := cmp.Or(before.DeepCopy(), new(berthv1.AppServiceStatus))
	if !status.Has(problem.Reason) {
		app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		_ = c.client.Get(ctx, key, app) // An Event can be about an object that could not be made.
		c.events.Eventf(app, nil, corev1.EventTypeWarning, berthv1.CamelCase(problem.Reason), "Mirror", "%.1000s", problem.Summary())
	}
	status.Declare(berthv1.Failed, []berthv1.Problem{problem})
	return status
}
