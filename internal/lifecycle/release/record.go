// Package release has the rules of a release: what each change makes of an app, who may
// approve, when a wave may go, and how it is undone. It is pure. The server carries
// out the steps that it chooses, and the store keeps the record.
package release

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

const (
	defaultWaveTimeout = time.Hour
	// approvalPatience is how long a release waits for its approvals.
	approvalPatience = 7 * 24 * time.Hour
)

// ErrWrongState is wrapped by the refusal of a verb that does not fit the release's state.
var ErrWrongState = errors.New("cannot do this now")

// Record is a release, with what the API does not show of it.
type Record struct {
	*pb.Release
	Notes Notes
	// News lists what has happened since the record was read, for the history.
	News []*pb.Event
}

// Notes are stored as JSON beside the release, so their names must not change.
type Notes struct {
	Author Identity `json:"author"`
	// Grants are those of the author's that have the role which the release takes.
	Grants []*pb.Grant `json:"grants,omitempty"`
	// RequestID is that of the call which set the release going, or turned it round.
	RequestID  string `json:"requestId"`
	BreakGlass bool   `json:"breakGlass,omitempty"`
	// Approvers has the persons who have approved the present revision, by environment.
	Approvers map[string][]string `json:"approvers,omitempty"`
	// Warrants has what each of those approvals rests on.
	Warrants []Warrant `json:"warrants,omitempty"`
	// Changes follows the order of the release's changes.
	Changes []Note `json:"changes"`
}

// Note is what is remembered of one change.
type Note struct {
	// Source is what a promotion was resolved to. It is settled once, so that what was reviewed is what ships.
	Source *lifecycle.Proof `json:"source,omitempty"`
	// Reviewed is the app's etag when the change was last described. It is empty for a new app.
	Reviewed string `json:"reviewed,omitempty"`
	// Guarded says that the change needs approval wherever approvals are asked for.
	Guarded bool `json:"guarded,omitempty"`
	// Revisions do not hold labels, so these two do.
	LabelsBefore map[string]string `json:"labelsBefore,omitempty"`
	LabelsAfter  map[string]string `json:"labelsAfter,omitempty"`
	// UndoGeneration is the app's generation once the change has been undone.
	UndoGeneration int32 `json:"undoGeneration,omitempty"`
	UndoFailed     bool  `json:"undoFailed,omitempty"`
}

// New returns the record of a release that a caller asks for. Its changes have yet to be described.
func New(name string, body *pb.Release, author Identity) (*Record, error) {
	if err := checkChanges(body.GetChanges()); err != nil {
		return nil, err
	}
	r := &Record{Release: spec.Replace(new(pb.Release), body), Notes: Notes{Author: author, Changes: make([]Note, len(body.GetChanges()))}}
	r.Name, r.Author, r.State, r.Revision = name, author.Actor, pb.Release_ROLLING_OUT, 1
	r.OnFailure = cmp.Or(r.GetOnFailure(), pb.Release_ROLLBACK)
	r.WaveTimeout = cmp.Or(r.GetWaveTimeout(), durationpb.New(defaultWaveTimeout))
	for i, asked := range r.GetChanges() {
		c := spec.Replace(new(pb.Change), asked)
		c.Etag, c.Wave, c.State = cmp.Or(asked.GetEtag(), asked.GetAppService().GetEtag()), max(asked.GetWave(), 1), pb.Change_PENDING
		if c.AppService != nil {
			c.AppService = spec.Replace(new(pb.AppService), c.GetAppService())
		}
		r.Changes[i] = c
	}
	return r, nil
}

// checkChanges has the rules that the proto cannot state.
func checkChanges(changes []*pb.Change) error {
	var v spec.Violations
	indexOf := func(app string) int {
		return slices.IndexFunc(changes, func(c *pb.Change) bool { return c.GetApp() == app })
	}
	for i, c := range changes {
		at := spec.Path("changes").Index(i)
		if first := indexOf(c.GetApp()); first < i {
			v.Addf(at.Field("app"), "is also changed by changes[%d]; give each app one change", first)
		}
		if source := indexOf(c.GetPromote()); source >= 0 {
			v.Addf(at.Field("promote"), "is changed by changes[%d], and a promotion copies what ran before the release; promote in a release of its own", source)
		}
		if c.GetSourceRevision() != 0 && c.GetPromote() == "" && !c.GetRollback() {
			v.Addf(at.Field("sourceRevision"), "goes only with promote or rollback")
		}
		if c.GetKeepImages() && c.GetSpec() == nil && c.GetAppService() == nil {
			v.Addf(at.Field("keepImages"), "goes only with spec or appService")
		}
		if name := c.GetAppService().GetName(); name != "" && name != c.GetApp() {
			v.Addf(at.Field("appService.name"), "is %q, but the change is for %s; remove it or make them agree", spec.Clip(name), c.GetApp())
		}
		if c.GetRedacted() || c.GetAppService().GetRedacted() {
			v.Addf(at.Field("redacted"), "says that a viewer read this, so its variable values, file contents and commands are missing; get it again as a deployer")
		}
		if c.GetDelete().GetOrphan() && c.GetDelete().GetDeleteStorage() {
			v.Addf(at.Field("delete.deleteStorage"), "cannot go with orphan, which leaves the app running on its storage")
		}
	}
	return v.Err()
}

// AppOf returns the app that a change is for.
func AppOf(c *pb.Change) names.App {
	name, _ := names.ParseApp(c.GetApp())
	return name
}

// Environments returns the ids of the environments that a release changes, in order.
func Environments(r *pb.Release) (ids []string) {
	for _, c := range r.GetChanges() {
		ids = append(ids, AppOf(c).Environment)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// IsActive reports whether the release has more to do.
func (r *Record) IsActive() bool { return r.GetEndTime() == nil }

// Holds returns the apps that later releases must wait for: those that it has yet to write,
// and, if it can undo itself, those that it has written. It keeps these until it has ended.
func (r *Record) Holds() (apps []string) {
	undoes := r.GetState() == pb.Release_ROLLING_BACK || r.GetState() == pb.Release_ROLLING_OUT && r.GetOnFailure() == pb.Release_ROLLBACK
	for _, c := range r.GetChanges() {
		if r.GetState() == pb.Release_ROLLING_OUT && c.GetState() == pb.Change_PENDING || undoes && c.GetUid() != "" {
			apps = append(apps, c.GetApp())
		}
	}
	return apps
}

// where returns the places of the changes that are in one of some states.
func (r *Record) where(states ...pb.Change_State) (places []int) {
	for i, c := range r.GetChanges() {
		if slices.Contains(states, c.GetState()) {
			places = append(places, i)
		}
	}
	return places
}

// byWave groups changes, first wave first.
func (r *Record) byWave(places []int) (waves [][]int) {
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(r.Changes[a].GetWave(), r.Changes[b].GetWave()) })
	for n, i := range places {
		if n == 0 || r.Changes[i].GetWave() != r.Changes[places[n-1]].GetWave() {
			waves = append(waves, nil)
		}
		waves[len(waves)-1] = append(waves[len(waves)-1], i)
	}
	return waves
}

// PendingWaves returns the places of the changes that have not been stored, by wave and in order.
func (r *Record) PendingWaves() [][]int { return r.byWave(r.where(pb.Change_PENDING)) }

var endings = map[pb.Release_State]pb.Event_Type{
	pb.Release_SUCCEEDED:   pb.Event_RELEASE_SUCCEEDED,
	pb.Release_FAILED:      pb.Event_RELEASE_FAILED,
	pb.Release_ROLLED_BACK: pb.Event_RELEASE_ROLLED_BACK,
	pb.Release_REJECTED:    pb.Event_RELEASE_REJECTED,
	pb.Release_CANCELLED:   pb.Event_RELEASE_CANCELLED,
}

func (r *Record) end(state pb.Release_State, now time.Time) {
	r.State, r.EndTime, r.DeadlineTime = state, timestamppb.New(now), nil
	for _, i := range r.where(pb.Change_PENDING, pb.Change_STORED) {
		r.Changes[i].Summary = "" // It said what the change was waiting for.
	}
	r.announce(endings[state], "")
}

// Made records that the release is new.
func (r *Record) Made() {
	r.announce(pb.Event_RELEASE_CREATED, "Made the release.")
}

// announce gives each environment an event, which speaks of that environment alone.
// With no summary of its own, it has the release's.
func (r *Record) announce(kind pb.Event_Type, summary string) {
	for _, id := range Environments(r.Release) {
		part := Show(r.Release, func(other string) Sight { return map[string]Sight{id: Redacted}[other] })
		r.News = append(r.News, &pb.Event{
			Type: kind, Resource: r.GetName(), Release: r.GetName(), Environment: id, Summary: cmp.Or(summary, part.GetSummary()),
		})
	}
}

func (r *Record) wrongState(advice string) error {
	return fmt.Errorf("%s is %s, so it %w; %s", r.GetName(), r.GetState(), ErrWrongState, advice)
}

// Cancel stops the release where it stands.
func (r *Record) Cancel(decision *pb.Decision) error {
	switch {
	case r.GetState() == pb.Release_CANCELLED:
	case !r.IsActive():
		return r.wrongState("to undo what it has changed, roll it back")
	default:
		r.Stop = decision
		r.end(pb.Release_CANCELLED, decision.GetTime().AsTime())
	}
	return nil
}
