// Package workers runs what a server does with no caller.
package workers

import (
	"context"
	"log/slog"
	"net/netip"
	"sync"

	"berth.dev/berth/server/internal/apps"
	"berth.dev/berth/server/internal/restore"
	"berth.dev/berth/server/internal/webhook"
	"berth.dev/berth/store"
)

// Run works until ctx ends. Webhooks may reach the given internal networks.
func Run(ctx context.Context, db *store.Store, restores *restore.Monitor, webhookNetworks []netip.Prefix, log *slog.Logger) {
	var workers sync.WaitGroup
	workers.Go(func() { db.UndoFailures(ctx, apps.UndoFailure) })
	workers.Go(func() { webhook.Deliver(ctx, db, webhook.NewGuard(webhookNetworks), log) })
	workers.Go(func() { restores.Run(ctx) })
	workers.Wait()
}
