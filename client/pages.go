package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
)

// Apps yields the apps of every page of a list. Like the other iterators, it
// fetches a page when the loop gets to it, and an error is the last thing yielded.
func (c *Client) Apps(ctx context.Context, request *pb.ListAppServicesRequest) iter.Seq2[*pb.AppService, error] {
	return paged(ctx, request, c.ListAppServices, (*pb.ListAppServicesResponse).GetAppServices)
}

// Environments yields the environments that the caller may see. request may be nil.
func (c *Client) Environments(ctx context.Context, request *pb.ListEnvironmentsRequest) iter.Seq2[*pb.Environment, error] {
	return paged(ctx, request, c.ListEnvironments, (*pb.ListEnvironmentsResponse).GetEnvironments)
}

// Clusters yields every cluster. request may be nil.
func (c *Client) Clusters(ctx context.Context, request *pb.ListClustersRequest) iter.Seq2[*pb.Cluster, error] {
	return paged(ctx, request, c.ListClusters, (*pb.ListClustersResponse).GetClusters)
}

// Revisions yields an app's revisions, newest first.
func (c *Client) Revisions(ctx context.Context, request *pb.ListRevisionsRequest) iter.Seq2[*pb.Revision, error] {
	return paged(ctx, request, c.ListRevisions, (*pb.ListRevisionsResponse).GetRevisions)
}

// Events yields an environment's events, newest first.
func (c *Client) Events(ctx context.Context, request *pb.ListEventsRequest) iter.Seq2[*pb.Event, error] {
	return paged(ctx, request, c.ListEvents, (*pb.ListEventsResponse).GetEvents)
}

// AppEvents yields an app's events, newest first.
func (c *Client) AppEvents(ctx context.Context, request *pb.ListAppServiceEventsRequest) iter.Seq2[*pb.Event, error] {
	return paged(ctx, request, c.ListAppServiceEvents, (*pb.ListAppServiceEventsResponse).GetEvents)
}

// Tokens yields the tokens that the caller may see. request may be nil.
func (c *Client) Tokens(ctx context.Context, request *pb.ListTokensRequest) iter.Seq2[*pb.Token, error] {
	return paged(ctx, request, c.ListTokens, (*pb.ListTokensResponse).GetTokens)
}

// Holders yields who holds which grants. request may be nil.
func (c *Client) Holders(ctx context.Context, request *pb.ListGrantsRequest) iter.Seq2[*pb.Holder, error] {
	return paged(ctx, request, c.ListGrants, (*pb.ListGrantsResponse).GetHolders)
}

// Webhooks yields an environment's webhooks.
func (c *Client) Webhooks(ctx context.Context, request *pb.ListWebhooksRequest) iter.Seq2[*pb.Webhook, error] {
	return paged(ctx, request, c.ListWebhooks, (*pb.ListWebhooksResponse).GetWebhooks)
}

// Deliveries yields a webhook's deliveries, newest first.
func (c *Client) Deliveries(ctx context.Context, request *pb.ListDeliveriesRequest) iter.Seq2[*pb.Delivery, error] {
	return paged(ctx, request, c.ListDeliveries, (*pb.ListDeliveriesResponse).GetDeliveries)
}

// RecoverySteps yields the plan for recovering a cluster's apps.
func (c *Client) RecoverySteps(ctx context.Context, request *pb.PlanRecoveryRequest) iter.Seq2[*pb.RecoveryStep, error] {
	return paged(ctx, request, c.PlanRecovery, (*pb.PlanRecoveryResponse).GetSteps)
}

func paged[Request proto.Message, Page interface{ GetNextPageToken() string }, Item any](
	ctx context.Context, first Request,
	list func(context.Context, Request, ...grpc.CallOption) (Page, error), items func(Page) []Item,
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		// Unlike a clone, this gives a message to write to even for a nil request.
		request := first.ProtoReflect().New()
		proto.Merge(request.Interface(), first)
		for {
			page, err := list(ctx, request.Interface().(Request))
			if err != nil {
				var none Item
				yield(none, err)
				return
			}
			for _, item := range items(page) {
				if !yield(item, nil) {
					return
				}
			}
			if page.GetNextPageToken() == "" {
				return
			}
			request.Set(request.Descriptor().Fields().ByName("page_token"), protoreflect.ValueOfString(page.GetNextPageToken()))
		}
	}
}
