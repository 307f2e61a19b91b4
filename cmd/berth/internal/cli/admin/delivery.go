package admin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

var deliveryColumns = []output.Column[*pb.Delivery]{
	{Title: "EVENT", Cell: view.ID[*pb.Delivery]},
	{Title: "TYPE", Cell: func(d *pb.Delivery) string { return d.GetEvent().GetType().String() }},
	{Title: "RESOURCE", Cell: func(d *pb.Delivery) string { return view.ShortName(d.GetEvent().GetResource()) }},
	{Title: "STATE", Cell: func(d *pb.Delivery) string { return d.GetState().String() }},
	{Title: "ATTEMPTS", Cell: func(d *pb.Delivery) string { return fmt.Sprint(d.GetAttemptCount()) }},
	{Title: "NEXT", Cell: func(d *pb.Delivery) string { return view.Relative(d.GetNextAttemptTime()) }},
	{Title: "LAST ANSWER", Cell: lastAnswer},
}

func lastAnswer(delivery *pb.Delivery) string {
	attempts := delivery.GetAttempts()
	if len(attempts) == 0 {
		return ""
	}
	last := attempts[len(attempts)-1]
	return cmp.Or(last.GetError(), fmt.Sprint("HTTP ", last.GetHttpStatus())) + ", " + view.Relative(last.GetTime())
}

func (w webhooks) deliveries() *cobra.Command {
	command := &cobra.Command{Use: "deliveries ID", Short: "Show what a webhook has sent, and how that went"}
	limit := command.Flags().Uint16("limit", 50, "the `number` to show, newest first; 0 shows all")
	return w.on(command, func(ctx context.Context, at address) error {
		request := &pb.ListDeliveriesRequest{Environment: at.environment, WebhookId: at.id, PageSize: session.PageSizeFor(*limit)}
		return session.ShowList(w.s, "deliveries", w.s.API.Deliveries(ctx, request), *limit, deliveryColumns)
	})
}

func (w webhooks) redeliver() *cobra.Command {
	command := &cobra.Command{Use: "redeliver ID EVENT", Short: "Send an event again"}
	var dryRun bool
	session.AddDryRunFlag(command, &dryRun)
	return w.on(command, func(ctx context.Context, at address) error {
		delivery, err := w.s.API.Redeliver(ctx, &pb.RedeliverRequest{
			Environment: at.environment, WebhookId: at.id, EventId: command.Flags().Arg(1), ValidateOnly: dryRun,
		})
		if err != nil {
			return err
		}
		w.s.Print.Notef("event %s will be sent again%s", view.ID(delivery), view.DryRun(dryRun))
		return output.One(w.s.Print, delivery, nil)
	})
}
