package server_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func (s shipping) requireApprovals(n int) {
	s.patch("/v1/environments/prod", fmt.Sprintf(`{"policy": {"requiredApprovals": %d}}`, n)).Into(s.t, new(pb.Environment))
}

func TestAReleaseWaitsForEnoughOtherPeople(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/web", "prod/web")
	s.requireApprovals(2)
	author, first, second := s.with("deployer:-", "approver:prod"), s.with("approver:prod"), s.with("approver:prod")
	made := author.release("r", `{"changes": [{"app": "@dev/web", "image": "v2"}, {"app": "@prod/web", "patch": {"spec": {"args": ["new"]}}, "wave": 2}]}`)
	require.Equal(t, "AWAITING_APPROVAL web=PENDING web=PENDING", statesOf(made))
	assert.True(t, made.GetChanges()[1].GetTagOnly())
	assert.Contains(t, first.get("/v1/releases/r").Body, `[\"new\"]`, "an approver sees what they approve")

	requireRefusal(t, author.decide("r", "approve", ""), 403, "author")
	requireRefusal(t, s.decide("r", "approve", ""), 403, "approver")
	requireRefusal(t, s.with("approver:dev").decide("r", "approve", ""), 403, "approver")
	for range 2 {
		require.Contains(t, releaseIn(t, first.decide("r", "approve", "")).GetSummary(), "has 1 of 2 approvals")
	}
	releaseIn(t, second.decide("r", "approve", ""))
	s.reach("r", "ROLLING_OUT web=STORED web=PENDING")

	// An app that changes before its wave needs approving again, and only what was shown can be approved.
	author.post(spellOut("/v1/@prod/web:scale"), `{"replicas": 3}`).App(t)
	s.settle(isReady, "dev/web")
	require.Equal(t, int32(2), s.reach("r", "AWAITING_APPROVAL web=READY web=PENDING").GetRevision())
	requireRefusal(t, first.decide("r", "approve", ""), 412, "revision 2")
	releaseIn(t, first.decide("r", "approve", `{"revision": 2}`))
	require.Empty(t, s.appAt("prod/web").GetSpec().GetArgs())
	require.Equal(t, "ROLLING_OUT web=STORED", statesOf(releaseIn(t, second.decide("r", "approve", `{"revision": 2}`))))

	author.release("no", `{"changes": [{"app": "@prod/web", "delete": {}}]}`)
	require.Contains(t, releaseIn(t, first.decide("no", "reject", `{"message": "Still in use."}`)).GetSummary(), "Still in use.")
	requireRefusal(t, second.decide("no", "approve", ""), 400, "WRONG_STATE")
}

func TestAReleaseMadeAheadOfThePolicyStillNeedsApproval(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "prod/web")
	s.release("r", `{"changes": [{"app": "@dev/api", "image": "v2"}, {"app": "@prod/web", "image": "v2", "wave": 2}]}`)
	s.requireApprovals(1)
	s.settle(isReady, "dev/api")
	s.reach("r", "AWAITING_APPROVAL api=READY web=PENDING")
}

func TestWhatWasReviewedIsWhatShips(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/web", "prod/web")
	deployToDev := func(image string, state pb.AppServiceStatus_State) {
		s.patch(web, `{"spec": {"image": "`+image+`"}}`).App(t)
		s.settle(state, "dev/web")
	}
	deployToDev("reviewed", isReady)
	s.patch("/v1/environments/prod", `{"policy": {"requiredApprovals": 1, "requireDigest": true}}`).Into(t, new(pb.Environment))
	author := s.with("deployer:-")
	requireRefusal(t, author.tryRelease("r", `{"changes": [{"app": "@prod/web", "image": "v2"}]}`), 400, "requireDigest")
	change := author.release("r", `{"changes": [{"app": "@prod/web", "promote": "@dev/web"}]}`).GetChanges()[0]
	require.Equal(t, []any{hashOf("reviewed"), int32(2), false}, []any{change.GetTargetDigest(), change.GetSourceRevision(), change.GetTagOnly()})

	deployToDev("unreviewed", isReady)
	releaseIn(t, s.with("approver:prod").decide("r", "approve", ""))
	require.Equal(t, []string{"reviewed", hashOf("reviewed")}, []string{s.imageAt("prod/web"), s.appAt("prod/web").GetPinnedDigest()})

	s.requireApprovals(0)
	require.Equal(t, hashOf("reviewed"), s.post(spellOut("/v1/@prod/web:restart"), "").App(t).GetPinnedDigest(), "a restart pulls no tag here")
	deployToDev("broken", hasFailed)
	promote := func(revision int) testkit.Response {
		return s.post(spellOut("/v1/@prod/web:promote"), spellOut(fmt.Sprintf(`{"source": "@dev/web", "sourceRevision": %d}`, revision)))
	}
	requireRefusal(t, promote(4), 400, "SOURCE_NOT_READY")
	requireRefusal(t, promote(9), 400, "sourceRevision")
	require.Equal(t, hashOf("unreviewed"), promote(3).App(t).GetPinnedDigest())
}

func TestAnApprovalLapsesWithItsApproversRights(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("prod/web")
	s.change("/v1/environments/prod", `{"labels": {"team": "shop"}, "policy": {"requiredApprovals": 3}}`)
	s.with("deployer:prod").release("v2", `{"changes": [{"app": "@prod/web", "image": "v2"}]}`)
	leaked := s.issue(`{"role": "approver", "environment": "prod"}`)
	approve := func(by *api) { succeeded(t, shipping{by, s.cluster}.decide("v2", "approve", "")) }
	approve(s.as(leaked.GetSecret()))
	approve(s.holding(`{"role": "approver", "selector": {"team": "shop"}}`))

	succeeded(t, s.call(http.MethodDelete, "/v1/"+leaked.GetName(), ""))
	s.change("/v1/environments/prod", `{"labels": {"team": "bank"}}`)
	for range 3 {
		s.reach("v2", "AWAITING_APPROVAL web=PENDING")
		approve(s.with("approver:prod").api)
	}
	require.Len(t, s.reach("v2", "ROLLING_OUT web=STORED").GetReviews()[0].GetApprovals(), 3)
}

func TestAReleaseEndsWithItsAuthorsRights(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "dev/web", "prod/web")
	s.change("/v1/environments/prod", `{"labels": {"team": "shop"}, "policy": {"requiredApprovals": 1}}`)
	const ofProd = `{"changes": [{"app": "@prod/web", "image": "v2"}]}`
	approver, leaked := s.with("approver:prod"), s.issue(`{"role": "deployer", "environment": "-"}`)
	revoked := shipping{s.as(leaked.GetSecret()), s.cluster}
	revoked.release("awaiting", ofProd)
	revoked.release("under-way", `{"changes": [{"app": "@dev/api", "image": "v2"}, {"app": "@dev/web", "image": "v2", "wave": 2}]}`)
	demoted := shipping{s.holding(`{"role": "deployer", "selector": {"team": "shop"}}, {"role": "viewer", "environment": "prod"}`), s.cluster}
	demoted.release("relabelled", ofProd)

	succeeded(t, s.call(http.MethodDelete, "/v1/"+leaked.GetName(), ""))
	requireRefusal(t, approver.decide("awaiting", "approve", ""), 400, "WRONG_STATE")
	require.Contains(t, s.reach("awaiting", "CANCELLED web=PENDING").GetSummary(), "token was revoked")
	s.settle(isReady, "dev/api")
	s.reach("under-way", "CANCELLED api=READY web=PENDING")

	s.reach("relabelled", "AWAITING_APPROVAL web=PENDING")
	s.change("/v1/environments/prod", `{"labels": {"team": "bank"}}`)
	requireRefusal(t, approver.decide("relabelled", "approve", ""), 400, "WRONG_STATE")
	require.Contains(t, s.reach("relabelled", "CANCELLED web=PENDING").GetSummary(), "lost the role")
	require.Equal(t, []string{"v1", "v1"}, []string{s.imageAt("dev/web"), s.imageAt("prod/web")})
}
