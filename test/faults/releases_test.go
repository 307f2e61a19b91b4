package faults

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Releases have an environment of their own, so that the checks of single writes need not know of them.
// Each gives two apps a new image in its first wave, and a third in its second.
const (
	released   = "released"
	releasers  = 2
	failingTag = "sim-pull-error"
)

var releasedWaves = map[string]int32{"left": 1, "right": 1, "last": 2}

// releasing is the clients that make releases, and what they saw.
type releasing struct {
	*run
	stop func()
	mu   sync.Mutex
	made []string
	torn []string
}

func (r *run) startReleases() *releasing {
	_, err := r.api[0].CreateEnvironment(r.ctx, &pb.CreateEnvironmentRequest{EnvironmentId: released, Environment: &pb.Environment{Cluster: clusterID}})
	require.NoError(r.t, err)
	ctx, cancel := context.WithCancel(r.ctx)
	var clients sync.WaitGroup
	g := &releasing{run: r, stop: func() {
		cancel()
		clients.Wait()
	}}
	r.t.Cleanup(g.stop)
	g.release(ctx, "first", goodTag)
	for id := range releasers {
		clients.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				g.release(ctx, fmt.Sprintf("r%d-%d", id, n), []string{goodTag, failingTag}[(id+n)%2])
			}
		})
	}
	clients.Go(func() { g.lookForTornWaves(ctx) })
	return g
}

// release makes one with one key, and waits for its end. Its last app gets lastTag.
func (g *releasing) release(ctx context.Context, id, lastTag string) {
	request := &pb.CreateReleaseRequest{ReleaseId: id, RequestId: id, Release: new(pb.Release)}
	for app, wave := range releasedWaves {
		image := "example.com/" + id + ":" + map[int32]string{1: goodTag, 2: lastTag}[wave]
		request.Release.Changes = append(request.Release.Changes, &pb.Change{
			App: names.App{Environment: released, ID: app}.String(), Wave: wave,
			Spec: &pb.AppServiceSpec{Image: image, Rollout: &pb.Rollout{MinReadySeconds: new(int32(0))}},
		})
	}
	var release *pb.Release
	ok := g.succeeds(ctx, func(ctx context.Context, api *client.Client) (err error) {
		if release, err = api.CreateRelease(ctx, request); err == nil {
			g.note(&g.made, release.GetName())
		}
		return err
	})
	for ok && release.GetEndTime() == nil {
		ok = g.succeeds(ctx, func(ctx context.Context, api *client.Client) (err error) {
			release, err = api.WaitRelease(ctx, &pb.WaitReleaseRequest{ReleaseId: id, Timeout: durationpb.New(beat)})
			return err
		})
	}
}

func (g *releasing) note(list *[]string, item string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	*list = append(*list, item)
}

// lookForTornWaves reads both apps of the first wave in one statement, again and again.
func (g *releasing) lookForTornWaves(ctx context.Context) {
	for server := 0; g.pause(beat/2) && ctx.Err() == nil; server = 1 - server {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		page, err := g.api[server].ListAppServices(call, &pb.ListAppServicesRequest{Environment: released})
		cancel()
		images := map[string]string{}
		for _, app := range page.GetAppServices() {
			images[idOf(app)] = app.GetSpec().GetImage()
		}
		if err == nil && images["left"] != images["right"] {
			g.note(&g.torn, fmt.Sprint(images))
		}
	}
}

// releaseEvidence is what the checks of releases look at. The events are oldest first.
type releaseEvidence struct {
	made, torn []string
	releases   []*pb.Release
	events     []*pb.Event
}

var releaseChecks = []struct {
	name string
	find func(releaseEvidence) violations
	// doctor makes the evidence show what the check looks for.
	doctor func(*releaseEvidence)
}{
	{"no wave is half stored", wavesAreWhole, func(e *releaseEvidence) {
		e.events = slices.DeleteFunc(e.events, func(event *pb.Event) bool { return names.ID(event.GetResource()) == "left" })
	}},
	{"no step is done twice", stepsAreDoneOnce, func(e *releaseEvidence) { e.events = append(e.events, e.events...) }},
	{"no release is stuck or lost", releasesHaveEnded, func(e *releaseEvidence) { e.releases[0] = &pb.Release{Name: e.releases[0].GetName()} }},
	{"releases go in order", releasesTookTurns, func(e *releaseEvidence) { slices.Reverse(e.events) }},
}

// conclude lets the clients go on until a release of each kind has ended, and then runs every check.
func (g *releasing) conclude() {
	var e releaseEvidence
	ended := func(state pb.Release_State) (n int) {
		for _, release := range e.releases {
			if release.GetState() == state {
				n++
			}
		}
		return n
	}
	require.NoError(g.t, g.await(func() (err error) {
		if e.releases, err = collect(g.api[0].Releases(g.ctx, nil)); err == nil && (ended(pb.Release_SUCCEEDED) < 2 || ended(pb.Release_ROLLED_BACK) == 0) {
			err = fmt.Errorf("the releases are stalled: %v", e.releases)
		}
		return err
	}))
	g.stop()
	e.made, e.torn = g.made, g.torn
	// What is still wrong when patience ends is reported below.
	_ = g.await(func() (err error) {
		if e.releases, err = collect(g.api[0].Releases(g.ctx, nil)); err == nil && len(releasesHaveEnded(e)) > 0 {
			err = errRestless
		}
		return err
	})
	var err error
	e.events, err = collect(g.api[0].Events(g.ctx, &pb.ListEventsRequest{Environment: released, PageSize: 1000}))
	require.NoError(g.t, err)
	slices.Reverse(e.events)
	for _, check := range releaseChecks {
		for _, v := range check.find(e) {
			g.t.Errorf("%s: %s: %s", check.name, v.subject, v.text)
		}
		doctored := releaseEvidence{releases: slices.Clone(e.releases), events: slices.Clone(e.events)}
		check.doctor(&doctored)
		assert.NotEmpty(g.t, check.find(doctored), "the check that %s cannot fail", check.name)
	}
	g.t.Logf("%d releases: %d succeeded, and %d were rolled back", len(e.releases), ended(pb.Release_SUCCEEDED), ended(pb.Release_ROLLED_BACK))
}

func collect[T any](list iter.Seq2[T, error]) (items []T, _ error) {
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// step is one write that a release makes to an app, or one of the release's own events.
type step struct {
	release, resource string
	kind              pb.Event_Type
}

func (e releaseEvidence) steps() map[step]int {
	counts := map[step]int{}
	for _, event := range e.events {
		if event.GetRelease() != "" {
			counts[step{event.GetRelease(), names.ID(event.GetResource()), event.GetType()}]++
		}
	}
	return counts
}

func wavesAreWhole(e releaseEvidence) (found violations) {
	for _, images := range e.torn {
		found.add("the first wave", "a list showed %s", images)
	}
	steps := e.steps()
	for s := range steps {
		other := map[string]string{"left": "right", "right": "left", "last": "left"}[s.resource]
		if other != "" && steps[step{s.release, other, s.kind}] == 0 {
			found.add(s.release, "%s has the step %s, and %s has not", s.resource, s.kind, other)
		}
	}
	return found
}

func stepsAreDoneOnce(e releaseEvidence) (found violations) {
	for s, n := range e.steps() {
		if n > 1 {
			found.add(s.release, "%s has the step %s %d times", s.resource, s.kind, n)
		}
	}
	return found
}

// releasesHaveEnded lets a good release be rolled back, since a fault can fail its rollout.
func releasesHaveEnded(e releaseEvidence) (found violations) {
	for _, release := range e.releases {
		isBad := slices.ContainsFunc(release.GetChanges(), func(c *pb.Change) bool { return strings.HasSuffix(c.GetTargetImage(), failingTag) })
		if state := release.GetState(); state != pb.Release_ROLLED_BACK && (isBad || state != pb.Release_SUCCEEDED) {
			found.add(release.GetName(), "it is %s: %s", state, release.GetSummary())
		}
	}
	for _, name := range e.made {
		if !slices.ContainsFunc(e.releases, func(release *pb.Release) bool { return release.GetName() == name }) {
			found.add(name, "it was acknowledged, and is not there")
		}
	}
	return found
}

// releasesTookTurns requires that no release wrote an app while another was between its first write and its end.
func releasesTookTurns(e releaseEvidence) (found violations) {
	holder := ""
	for _, event := range e.events {
		switch name, kind := event.GetRelease(), event.GetType(); {
		case name == holder && (kind == pb.Event_RELEASE_SUCCEEDED || kind == pb.Event_RELEASE_ROLLED_BACK || kind == pb.Event_RELEASE_FAILED):
			holder = ""
		case name == "" || name == event.GetResource():
		case holder != "" && holder != name:
			found.add(name, "it wrote %s during %s", event.GetResource(), holder)
		default:
			holder = name
		}
	}
	return found
}
