package release

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

var (
	// ErrOwnRelease is wrapped by the refusal of an approval that would not be a second person's.
	ErrOwnRelease = errors.New("may not approve this release")
	// ErrOtherRevision is wrapped by the refusal of an approval of what the release no longer says.
	ErrOtherRevision = errors.New("the release is not what was reviewed")
)

// Identity is a caller, as far as approvals are concerned.
type Identity struct {
	ID    string `json:"id"`
	Actor string `json:"actor"`
	// Person is whoever answers for the caller. Tokens that one environment's admin has issued share that admin's.
	Person string `json:"person"`
	// Creators are the ids of all through whom the caller's token was issued.
	Creators []string `json:"-"`
}

// Warrant is the right by which someone approved a release for one environment.
type Warrant struct {
	Approver    Identity    `json:"approver"`
	Environment string      `json:"environment"`
	Grants      []*pb.Grant `json:"grants"`
}

// Callers returns the ids of the callers whose rights the release depends on.
func (r *Record) Callers() []string {
	ids := []string{r.Notes.Author.ID}
	for _, warrant := range r.Notes.Warrants {
		ids = append(ids, warrant.Approver.ID)
	}
	return ids
}

// dropLapsedApprovals takes back those that their approvers could no longer give, where they have yet to be used.
func (r *Record) dropLapsedApprovals(w World) {
	r.Notes.Warrants = slices.DeleteFunc(r.Notes.Warrants, func(warrant Warrant) bool {
		id := warrant.Environment
		hasLapsed := slices.ContainsFunc(r.where(pb.Change_PENDING), func(i int) bool {
			return AppOf(r.Changes[i]).Environment == id && (slices.Contains(w.Revoked, warrant.Approver.ID) || w.Subjects[i].isOutOfReach(warrant.Grants))
		})
		if hasLapsed {
			at, review := slices.Index(r.Notes.Approvers[id], warrant.Approver.Person), r.review(id)
			r.Notes.Approvers[id], review.Approvals = slices.Delete(r.Notes.Approvers[id], at, at+1), slices.Delete(review.Approvals, at, at+1)
		}
		return hasLapsed
	})
}

// isOutdated reports whether approvers would be shown a change to an app that has changed since.
func (r *Record) isOutdated(w World) bool {
	return slices.ContainsFunc(r.where(pb.Change_PENDING), func(i int) bool {
		s := w.Subjects[i]
		return s.Environment.GetPolicy().GetRequiredApprovals() > 0 && s.App.GetEtag() != r.Notes.Changes[i].Reviewed
	})
}

// Revise starts a new revision, which no approval covers. Its pending changes must be described next.
func (r *Record) Revise() {
	r.Revision++
	r.Reviews, r.Notes.Approvers, r.Notes.Warrants, r.DeadlineTime = nil, nil, nil, nil
}

// CountReviews works out what each environment asks for. It goes by today's policy,
// so a release cannot be made ahead of a rule in order to get round it.
func (r *Record) CountReviews(w World) {
	asked := map[string]int32{}
	for _, i := range r.where(pb.Change_PENDING) {
		id := AppOf(r.Changes[i]).Environment
		if r.Notes.Changes[i].Guarded {
			asked[id] = w.Subjects[i].Environment.GetPolicy().GetRequiredApprovals()
		}
	}
	var reviews []*pb.Review
	for _, id := range Environments(r.Release) {
		review := r.review(id)
		if required, isPending := asked[id]; isPending || review == nil {
			review = &pb.Review{Environment: id, RequiredApprovals: required, Approvals: review.GetApprovals()}
		}
		if review.GetRequiredApprovals() > 0 || len(review.GetApprovals()) > 0 {
			reviews = append(reviews, review)
		}
	}
	r.Reviews = reviews
}

func (r *Record) review(environment string) *pb.Review {
	for _, review := range r.GetReviews() {
		if review.GetEnvironment() == environment {
			return review
		}
	}
	return nil
}

func isOpen(review *pb.Review) bool {
	return len(review.GetApprovals()) < int(review.GetRequiredApprovals())
}

func (r *Record) isApproved() bool { return !slices.ContainsFunc(r.GetReviews(), isOpen) }

// Covers reports whether the approvals that the release has let it store a change. It is asked
// again under the locks of the write, since the app or the policy may have changed a moment ago.
func (r *Record) Covers(i int, o Outcome) bool {
	required := o.Environment.GetPolicy().GetRequiredApprovals()
	if required == 0 || !o.Guarded {
		return true
	}
	given := r.review(names.ID(o.Environment.GetName())).GetApprovals()
	return r.Notes.Changes[i].Guarded && r.Notes.Changes[i].Reviewed == o.Before.GetEtag() && len(given) >= int(required)
}

func (r *Record) awaitApproval(now time.Time) error {
	switch {
	case r.GetState() != pb.Release_AWAITING_APPROVAL || r.GetDeadlineTime() == nil:
		// It gives up its turn, so that it holds up no one while it waits for people.
		r.State, r.StartTime, r.DeadlineTime = pb.Release_AWAITING_APPROVAL, nil, timestamppb.New(now.Add(approvalPatience))
		for _, i := range r.where(pb.Change_PENDING) {
			r.Changes[i].Summary = ""
		}
		r.announce(pb.Event_RELEASE_AWAITING_APPROVAL, "")
	case r.isOverdue(now):
		return r.Cancel(byBerth(now, "It was not approved within a week."))
	}
	return nil
}

// Approve records an approval of one revision, for those of some environments that ask for any.
// One person counts once, however often and with whichever tokens they approve.
func (r *Record) Approve(by Identity, grants []*pb.Grant, environments []string, revision int32, decision *pb.Decision) error {
	author := r.Notes.Author
	switch {
	case by.Person == author.Person || slices.Contains(by.Creators, author.ID):
		return fmt.Errorf("%s %w, as it is its author, or its token and the author's go back to the same person; ask another approver", by.Actor, ErrOwnRelease)
	case r.GetState() != pb.Release_AWAITING_APPROVAL:
		return r.wrongState("only a release that awaits approval can be approved")
	case revision != r.GetRevision():
		return fmt.Errorf("%w: an app has changed, and %s is at revision %d, not %d; review it again, and approve that revision",
			ErrOtherRevision, r.GetName(), r.GetRevision(), revision)
	}
	counted := false
	for _, review := range r.GetReviews() {
		if id := review.GetEnvironment(); slices.Contains(environments, id) && !slices.Contains(r.Notes.Approvers[id], by.Person) {
			if r.Notes.Approvers == nil {
				r.Notes.Approvers = map[string][]string{}
			}
			r.Notes.Approvers[id], review.Approvals, counted = append(r.Notes.Approvers[id], by.Person), append(review.Approvals, decision), true
			r.Notes.Warrants = append(r.Notes.Warrants, Warrant{by, id, grants})
		}
	}
	if counted {
		r.announce(pb.Event_RELEASE_APPROVED, fmt.Sprintf("Approved revision %d of the release.", revision))
	}
	return nil
}

// Reject ends a release that awaits approval.
func (r *Record) Reject(decision *pb.Decision) error {
	switch r.GetState() {
	case pb.Release_REJECTED:
	case pb.Release_AWAITING_APPROVAL:
		r.Stop = decision
		r.end(pb.Release_REJECTED, decision.GetTime().AsTime())
	default:
		return r.wrongState("only a release that awaits approval can be rejected")
	}
	return nil
}
