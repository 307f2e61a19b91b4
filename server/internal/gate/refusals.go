package gate

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store"
)

// audited are the refusals that say someone tried what they may not. Others are mistakes
// or races, and the text of a mistake can quote a value that viewers must not see.
var audited = []string{pb.Failure_PERMISSION_DENIED.String(), pb.Failure_POLICY_VIOLATION.String(), pb.Failure_APPROVAL_REQUIRED.String()}

var refusedWrites = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "berth_refused_writes_total", Help: "Writes that were refused for a role, a policy or an approval, with those that the history had no room for.",
}, []string{"reason"})

// How many refusals one server records at once, and then each second.
const (
	callerBurst, callerRate = 20, 0.1
	serverBurst, serverRate = 200, 5
)

// maxEnvironmentsOfRefusal bounds the events that one refused release can add.
const maxEnvironmentsOfRefusal = 10

// refusalBudget keeps a looping pipeline from filling the history, or from crowding out other callers' refusals.
type refusalBudget struct {
	mu      sync.Mutex
	server  *rate.Limiter
	callers *lru.LRU[string, *callerBudget]
}

type callerBudget struct {
	*rate.Limiter
	skipped int
}

func newRefusalBudget() *refusalBudget {
	callers, _ := lru.NewLRU[string, *callerBudget](10_000, nil) // Only a size below 1 fails.
	return &refusalBudget{server: rate.NewLimiter(serverRate, serverBurst), callers: callers}
}

// take reports whether to record a caller's refusal, and how many have been skipped since their last one was.
func (b *refusalBudget) take(caller string) (skipped int, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	own, known := b.callers.Get(caller)
	if !known {
		own = &callerBudget{Limiter: rate.NewLimiter(callerRate, callerBurst)}
		b.callers.Add(caller, own)
	}
	if !own.Allow() || !b.server.Allow() {
		own.skipped++
		return 0, false
	}
	skipped, own.skipped = own.skipped, 0
	return skipped, true
}

// auditRefusal puts a write that ended with a status in the history, if that is a refusal to audit.
// Dry runs count, as clients such as berth apply begin with one and usually go no further if it is refused.
func (g *Gate) auditRefusal(ctx context.Context, c *Call, err error) {
	write, isWrite := c.request.(interface{ GetValidateOnly() bool })
	if err == nil || !isWrite {
		return
	}
	refusal := status.Convert(err)
	reason := reasonOf(refusal)
	if !slices.Contains(audited, reason) {
		return
	}
	refusedWrites.WithLabelValues(reason).Inc()
	skipped, ok := g.refusals.take(c.Caller.ID)
	if !ok {
		return
	}
	event := &pb.Event{
		Type: pb.Event_WRITE_REFUSED, Resource: targetOf(c.request), Refusal: reason,
		Summary: fmt.Sprintf("Refused %s: %.1000s.", path.Base(c.method), refusal.Message()),
	}
	events := append(refusalsOfRelease(g.releaseOf(ctx, c), reason), event)
	if write.GetValidateOnly() {
		for _, event := range events {
			event.Summary += " It was a dry run."
		}
	}
	if skipped > 0 {
		event.Summary += fmt.Sprintf(" Before this, %d refusals of the same caller were not recorded.", skipped)
	}
	// It has no message, as that may not have been validated. The caller cannot avoid the record by hanging up.
	origin := store.Origin{Actor: c.Caller.Actor, Method: path.Base(c.method), RequestID: c.id}
	ctx = context.WithoutCancel(ctx)
	if token := g.tokenOf(ctx, c); token != nil {
		err = g.Store.RecordOfToken(ctx, origin, event, token)
	} else {
		err = g.Store.Record(ctx, origin, events...)
	}
	if err != nil {
		c.logger(g.Log).WarnContext(ctx, "a refused write is not in the history", "error", err)
	}
}

// tokenOf returns the token that a request would issue or revoke, or nil.
func (g *Gate) tokenOf(ctx context.Context, c *Call) (token *pb.Token) {
	switch request := c.request.(type) {
	case *pb.CreateTokenRequest:
		token = request.GetToken()
	case *pb.RevokeTokenRequest:
		token, _ = g.Store.GetToken(ctx, request.GetTokenId()) // Without it, the refusal is still recorded.
	}
	return token
}

// releaseOf returns the release that a request would make or decide on, or nil.
func (g *Gate) releaseOf(ctx context.Context, c *Call) *pb.Release {
	if create, ok := c.request.(*pb.CreateReleaseRequest); ok {
		return &pb.Release{Changes: create.GetRelease().GetChanges()}
	}
	decision, ok := c.request.(interface{ GetReleaseId() string })
	if !ok || !wellFormed.MatchString(decision.GetReleaseId()) {
		return nil
	}
	found, _ := g.Store.GetRelease(context.WithoutCancel(ctx), decision.GetReleaseId()) // Without it, the refusal is still recorded once.
	return found
}

// refusalsOfRelease returns an event for each environment of a release that was refused, or on which
// a decision was. They leave out the refusal's text, which may be about another team's environment.
func refusalsOfRelease(release *pb.Release, reason string) (events []*pb.Event) {
	summary := "Refused a release that would have changed apps here."
	if release.GetName() != "" {
		summary = fmt.Sprintf("Refused a decision on %s.", release.GetName())
	}
	for _, change := range release.GetChanges() {
		app, _ := names.ParseApp(change.GetApp())
		resource := names.Environment(app.Environment)
		isRecorded := slices.ContainsFunc(events, func(e *pb.Event) bool { return e.GetResource() == resource })
		if wellFormed.MatchString(app.Environment) && !isRecorded && len(events) < maxEnvironmentsOfRefusal {
			events = append(events, &pb.Event{
				Type: pb.Event_WRITE_REFUSED, Resource: resource, Refusal: reason, Release: release.GetName(), Summary: summary,
			})
		}
	}
	return events
}

func reasonOf(s *status.Status) string {
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.GetReason()
		}
	}
	return ""
}

var wellFormed = regexp.MustCompile(`^[a-z0-9][-.a-z0-9]{0,252}$`)

// targetOf names the resource that a request is about, as far as its ids are well formed.
func targetOf(request proto.Message) (name string) {
	message := request.ProtoReflect()
	id := func(field string) string {
		if found := message.Descriptor().Fields().ByTextName(field); found != nil && found.Message() == nil && wellFormed.MatchString(message.Get(found).String()) {
			return message.Get(found).String()
		}
		return ""
	}
	for _, field := range []string{"environment", "environment_id"} {
		if name == "" && id(field) != "" {
			name = names.Environment(id(field))
		}
	}
	for _, kind := range [][2]string{
		{"app_service_id", "appServices"},
		{"secret_id", "secrets"},
		{"webhook_id", "webhooks"},
		{"token_id", "tokens"},
		{"cluster_id", "clusters"},
		{"release_id", "releases"},
	} {
		if id := id(kind[0]); id != "" {
			return path.Join(name, kind[1], id)
		}
	}
	return name
}
