package reconciler

import (
	"crypto/rand"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=berth-reconciler,verbs=get;update

const leaseName = "berth-reconciler"

// electLeader makes the manager's controllers run in one process at a time.
func electLeader(options *ctrl.Options, kubernetes *rest.Config, namespace string) error {
	const renewDeadline = 10 * time.Second
	// One request that hangs must not use up the whole deadline.
	kubernetes = rest.CopyConfig(kubernetes)
	kubernetes.Timeout = renewDeadline / 2
	leases, err := coordinationv1.NewForConfig(kubernetes)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // It only makes the holder easier to find.
	options.LeaderElection, options.LeaderElectionID, options.LeaderElectionReleaseOnCancel = true, leaseName, true
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = new(15*time.Second), new(renewDeadline), new(time.Second)
	// The default lock would also write an Event on every start.
	options.LeaderElectionResourceLockInterface = &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: leaseName},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + strings.ToLower(rand.Text()[:8])},
	}
	return nil
}
