package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/server/internal/webhook"
	"berth.dev/berth/store"
)

type webhooks struct {
	pb.UnimplementedWebhooksServer
	store *store.Store
}

// webhookRequest is the request of any call on one webhook.
type webhookRequest interface {
	GetEnvironment() string
	GetWebhookId() string
}

type webhookWriteRequest interface {
	webhookRequest
	rpc.WriteRequest
}

func webhookName(request webhookRequest) names.Webhook {
	return names.Webhook{Environment: request.GetEnvironment(), ID: request.GetWebhookId()}
}

func (s *webhooks) CreateWebhook(ctx context.Context, request *pb.CreateWebhookRequest) (*pb.Webhook, error) {
	if err := rpc.CheckName(request.GetWebhook(), webhookName(request).String()); err != nil {
		return nil, err
	}
	return s.write(ctx, request, "", rpc.Creating(&pb.Webhook{Secret: webhook.NewSecret()}, request.GetWebhook()))
}

func (s *webhooks) GetWebhook(ctx context.Context, request *pb.GetWebhookRequest) (*pb.Webhook, error) {
	return withoutSecret(s.get(ctx, request))
}

func (s *webhooks) ListWebhooks(ctx context.Context, request *pb.ListWebhooksRequest) (*pb.ListWebhooksResponse, error) {
	if _, err := s.store.GetEnvironment(ctx, request.GetEnvironment()); err != nil {
		return nil, err
	}
	page, err := s.store.ListWebhooks(ctx, request.GetEnvironment(), rpc.Page(request))
	page.Items = slices.DeleteFunc(page.Items, func(listed *pb.Webhook) bool { return checkSelector(ctx, listed) != nil })
	for _, listed := range page.Items {
		listed.Secret = ""
	}
	return &pb.ListWebhooksResponse{Webhooks: page.Items, NextPageToken: page.NextToken}, err
}

func (s *webhooks) UpdateWebhook(ctx context.Context, request *pb.UpdateWebhookRequest) (_ *pb.Webhook, err error) {
	name, patch := webhookName(request).String(), request.GetWebhook()
	if request.UpdateMask, err = rpc.CheckPatch(patch, name, request.GetUpdateMask()); err != nil {
		return nil, err
	}
	return withoutSecret(s.write(ctx, request, patch.GetEtag(), rpc.Existing(name, rpc.Patching(patch, request.GetUpdateMask()))))
}

func (s *webhooks) DeleteWebhook(ctx context.Context, request *pb.DeleteWebhookRequest) (*pb.Webhook, error) {
	return withoutSecret(s.write(ctx, request, request.GetEtag(), rpc.Existing(webhookName(request).String(), rpc.Removing[*pb.Webhook])))
}

func (s *webhooks) RotateWebhookSecret(ctx context.Context, request *pb.RotateWebhookSecretRequest) (*pb.Webhook, error) {
	return s.write(ctx, request, request.GetEtag(), rpc.Existing(webhookName(request).String(), func(stored *pb.Webhook) (*pb.Webhook, error) {
		next := proto.CloneOf(stored)
		next.Secret = webhook.NewSecret()
		return next, nil
	}))
}

func (s *webhooks) ListDeliveries(ctx context.Context, request *pb.ListDeliveriesRequest) (*pb.ListDeliveriesResponse, error) {
	if _, err := s.get(ctx, request); err != nil {
		return nil, err
	}
	page, err := s.store.ListDeliveries(ctx, webhookName(request), rpc.Page(request))
	return &pb.ListDeliveriesResponse{Deliveries: page.Items, NextPageToken: page.NextToken}, err
}

func (s *webhooks) Redeliver(ctx context.Context, request *pb.RedeliverRequest) (*pb.Delivery, error) {
	if _, err := s.get(ctx, request); err != nil {
		return nil, err
	}
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[*pb.Delivery], error) {
		return s.store.Redeliver(ctx, w, webhookName(request), request.GetEventId())
	})
}

func (s *webhooks) write(ctx context.Context, request webhookWriteRequest, etag string, verb store.Verb[*pb.Webhook]) (*pb.Webhook, error) {
	written, err := rpc.Commit(ctx, request, etag, func(w store.Write) (store.Result[*pb.Webhook], error) {
		return s.store.WriteWebhook(ctx, w, webhookName(request), func(stored *pb.Webhook) (*pb.Webhook, error) {
			next, err := verb(stored)
			return next, cmp.Or(checkSelector(ctx, stored), err, checkSelector(ctx, next), keepSelector(stored, next))
		})
	})
	if request.GetValidateOnly() {
		return withoutSecret(written, err)
	}
	return written, err
}

func (s *webhooks) get(ctx context.Context, request webhookRequest) (*pb.Webhook, error) {
	found, err := s.store.GetWebhook(ctx, webhookName(request))
	if err := cmp.Or(err, checkSelector(ctx, found)); err != nil {
		return nil, err
	}
	return found, nil
}

// checkSelector keeps a webhook that hears of other environments from those who are admins of its own alone.
func checkSelector(ctx context.Context, found *pb.Webhook) error {
	if caller, selector := gate.CallOf(ctx).Caller, found.GetSelector(); len(selector) > 0 && !caller.Administers(nil, &pb.Grant{Selector: selector}) {
		return caller.Deny("the role admin by the webhook's selector, or by a wider one")
	}
	return nil
}

// keepSelector refuses to narrow a selector, which would open the deliveries so far to admins of fewer environments.
func keepSelector(stored, next *pb.Webhook) error {
	if next != nil && len(stored.GetSelector()) > 0 && !maps.Equal(stored.GetSelector(), next.GetSelector()) {
		return spec.Invalid("selector", "never changes once it is set; create another webhook")
	}
	return nil
}

func withoutSecret(found *pb.Webhook, err error) (*pb.Webhook, error) {
	if found != nil {
		found.Secret = ""
	}
	return found, err
}
