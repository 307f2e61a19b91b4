package reconciler

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"

	"berth.dev/berth/reconciler/internal/link"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=berth-reconciler,verbs=get;update

const leaseName = "berth-reconciler"

// A standby looks at the Lease at most 2.2 retry periods apart. So it leads about a
// second after a clean stop, and at most 15.2 seconds after a crash.
const (
	leaseDuration = 13 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 500 * time.Millisecond
)

var errLeaseLapsed = errors.New("lost the lead: the Lease was not renewed in time")

// lease is the leader's lock, and knows when it has lapsed. The elector does not: in
// a process that was frozen it leads on for a whole renewDeadline, and can then
// release the Lease of its successor.
type lease struct {
	resourcelock.Interface
	// renewed is when the last write that succeeded was sent. It is nil in a standby.
	renewed atomic.Pointer[time.Time]
}

func newLease(kubernetes *rest.Config, namespace string, watermark *link.Watermark) (*lease, error) {
	// One request that hangs must not use up the whole deadline.
	kubernetes = rest.CopyConfig(kubernetes)
	kubernetes.Timeout = renewDeadline / 2
	leases, err := coordinationv1.NewForConfig(kubernetes)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // It only makes the holder easier to find.
	// The default lock would also write an Event on every start.
	return &lease{Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: leaseName},
		Client:     watermarkedLeases{leases.Leases(namespace), watermark},
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + strings.ToLower(rand.Text()[:8])},
	}}, nil
}

// elect makes a manager's work run in one process at a time.
func (l *lease) elect(options *ctrl.Options) {
	options.LeaderElection, options.LeaderElectionID, options.LeaderElectionReleaseOnCancel = true, leaseName, true
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = new(leaseDuration), new(renewDeadline), new(retryPeriod)
	options.LeaderElectionResourceLockInterface = l
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(func() error { return l.Interface.Create(ctx, record) })
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(func() error { return l.Interface.Update(ctx, record) })
}

func (l *lease) renew(write func() error) error {
	sent := time.Now()
	if l.hasLapsed() {
		return errLeaseLapsed
	}
	err := write()
	if err == nil {
		l.renewed.Store(&sent)
	}
	return err
}

func (l *lease) hasLapsed() bool {
	renewed := l.renewed.Load()
	// Also by the wall clock, as the monotonic one stands still while a machine is suspended.
	return renewed != nil && max(time.Since(*renewed), time.Since(renewed.Round(0))) > renewDeadline
}

// Start ends the manager once the lease has lapsed.
func (l *lease) Start(ctx context.Context) error {
	for !l.hasLapsed() {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(retryPeriod):
		}
	}
	return errLeaseLapsed
}

// fence keeps a leader whose lease has lapsed from the cluster until it has ended.
// That keeps it from the server too, since connecting begins with a read.
func (l *lease) fence(next http.RoundTripper) http.RoundTripper { return fenced{l, next} }

type fenced struct {
	lease *lease
	next  http.RoundTripper
}

func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	if !f.lease.hasLapsed() {
		return f.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, errLeaseLapsed
}

// WrappedRoundTripper lets client-go reach the transport, to close its connections.
func (f fenced) WrappedRoundTripper() http.RoundTripper { return f.next }
