package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

var errRestless = errors.New("the system has not come to rest")

// check is one promise.
type check struct {
	name string
	find func(*evidence) []violation
	// plant breaks the promise in the running system, for one app that is ready.
	plant func(*saboteur)
}

var checks = []check{
	{"the history is linearizable", historyIsLinearizable, (*saboteur).serveAStaleRead},
	{"every acknowledged write is there", acknowledgedWritesAreThere, (*saboteur).loseAWrite},
	{"each key had one effect", keysHadOneEffect, (*saboteur).forgetAKey},
	{"no watcher went backwards", watchersWentForwards, (*saboteur).announceAnOldState},
	{"no watcher missed a final state", watchersHaveTheFinalState, (*saboteur).writeBehindTheFeed},
	{"no Wait said READY wrongly", waitsWereRight, (*saboteur).claimReadiness},
	{"no wait said ROTATED wrongly", proofsWereRight, (*saboteur).hideAHolder},
	{"no custom resource went back", resourcesWentForwards, (*saboteur).mirrorAnOldWrite},
	{"no Deployment went back", deploymentsWentForwards, (*saboteur).deployAnOldGeneration},
	{"cluster, store and status agree", everythingAgrees, (*saboteur).writeBehindTheFeed},
	{"everything goes quiet", everythingIsQuiet, (*saboteur).keepEditing},
	{"nothing crashed", nothingCrashed, (*saboteur).abortAServer},
}

// violation is about an app, by its id, or about a process.
type violation struct{ subject, text string }

type violations []violation

func (v *violations) add(subject, format string, args ...any) {
	*v = append(*v, violation{subject, fmt.Sprintf(format, args...)})
}

// evidence is all that the checks look at.
type evidence struct {
	record
	Final struct {
		// Apps are by id.
		Apps    map[string]*pb.AppService
		Cluster *pb.Cluster
		// Events are Berth's own history, oldest first.
		Events []*pb.Event
	}
	// before is the record as it was when the system should have been quiet.
	before               record
	servers, reconcilers [replicas]*harness.Daemon
	logDir               string
}

// gather takes the state of things. Nothing should happen during quiet.
func (r *run) gather(quiet func()) (_ *evidence, err error) {
	e := &evidence{before: r.history.snapshot(), servers: r.servers, reconcilers: r.reconcilers, logDir: r.logDir}
	quiet()
	ctx, cancel := context.WithTimeout(r.ctx, testkit.Patience)
	defer cancel()
	e.Final.Apps = map[string]*pb.AppService{}
	for app, err := range r.api[0].Apps(ctx, &pb.ListAppServicesRequest{Environment: environment}) {
		if err != nil {
			return nil, err
		}
		e.Final.Apps[idOf(app)] = app
	}
	if e.Final.Cluster, err = r.api[0].GetCluster(ctx, &pb.GetClusterRequest{ClusterId: clusterID}); err != nil {
		return nil, err
	}
	e.record = r.history.snapshot()
	return e, nil
}

// addEvents is apart from gather because there are many.
func (r *run) addEvents(e *evidence) error {
	for event, err := range r.api[0].Events(r.ctx, &pb.ListEventsRequest{Environment: environment, PageSize: 1000}) {
		if err != nil {
			return err
		}
		e.Final.Events = append(e.Final.Events, event)
	}
	slices.Reverse(e.Final.Events)
	return nil
}

// effects returns the events of each idempotency key.
func (e *evidence) effects() map[string][]*pb.Event {
	byKey := map[string][]*pb.Event{}
	for _, event := range e.Final.Events {
		if key := event.GetMessage(); key != "" {
			byKey[key] = append(byKey[key], event)
		}
	}
	return byKey
}
