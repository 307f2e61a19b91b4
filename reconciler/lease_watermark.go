package reconciler

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"berth.dev/berth/reconciler/internal/link"
	"berth.dev/berth/reconciler/internal/metadata"
)

const annotationWatermark = "berth.dev/watermark"

// watermarkedLeases has the leader's Lease carry the watermark to the next leader.
// The Lease is written twice a second anyway, so that takes no request and no right.
type watermarkedLeases struct {
	typedv1.LeaseInterface
	watermark *link.Watermark
}

func (l watermarkedLeases) Leases(string) typedv1.LeaseInterface { return l }

func (l watermarkedLeases) Get(ctx context.Context, name string, options metav1.GetOptions) (*coordinationv1.Lease, error) {
	lease, err := l.LeaseInterface.Get(ctx, name, options)
	if err == nil {
		l.watermark.Inherit(lease.Annotations[annotationWatermark])
	}
	return lease, err
}

func (l watermarkedLeases) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	metadata.Annotate(lease, annotationWatermark, l.watermark.Get())
	return l.LeaseInterface.Update(ctx, lease, options)
}
