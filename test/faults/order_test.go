package faults

import (
	"cmp"
	"encoding/json"
	"time"

	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func writeTime(app *pb.AppService) time.Time { return app.GetUpdateTime().AsTime() }

func watchersWentForwards(e *evidence) []violation {
	var found violations
	for watcher, sightings := range e.Watches {
		latest := map[string]sighting{}
		for _, s := range sightings {
			if s.App == nil {
				continue
			}
			id := idOf(s.App)
			if last, ok := latest[id]; ok && s.precedes(last) {
				found.add(id, "at %s watcher %d went from %v back to %v", s.Time.Format(time.StampMilli), watcher, last.App, s.App)
			}
			latest[id] = s
		}
	}
	return found
}

// precedes compares two sightings of one name.
func (s sighting) precedes(other sighting) bool {
	if s.App.GetUid() != other.App.GetUid() {
		// The end of an earlier app is news, whenever it comes.
		return !s.Gone && s.App.GetCreateTime().AsTime().Before(other.App.GetCreateTime().AsTime())
	}
	status, otherStatus := s.App.GetStatus(), other.App.GetStatus()
	return other.Gone && !s.Gone ||
		writeTime(s.App).Before(writeTime(other.App)) ||
		s.App.GetGeneration() < other.App.GetGeneration() ||
		status.GetObservedGeneration() < otherStatus.GetObservedGeneration() ||
		status.GetReadyGeneration() < otherStatus.GetReadyGeneration() ||
		status.GetReportTime().AsTime().Before(otherStatus.GetReportTime().AsTime())
}

func watchersHaveTheFinalState(e *evidence) []violation {
	var found violations
	for watcher, sightings := range e.Watches {
		byUID := map[string]*pb.AppService{}
		for _, s := range sightings {
			if s.Gone {
				delete(byUID, s.App.GetUid())
			} else if s.App != nil {
				byUID[s.App.GetUid()] = s.App
			}
		}
		for id, final := range e.Final.Apps {
			if seen := byUID[final.GetUid()]; !proto.Equal(seen, final) {
				found.add(id, "watcher %d ends with %v, and the store with %v", watcher, seen, final)
			}
			delete(byUID, final.GetUid())
		}
		for uid, app := range byUID {
			found.add(idOf(app), "watcher %d never heard that %s is gone", watcher, uid)
		}
	}
	return found
}

// resourcesWentForwards goes by name, so it also catches a deleted app that comes back.
func resourcesWentForwards(e *evidence) []violation {
	var found violations
	latest := map[string]*berthv1.AppService{}
	for _, c := range e.Changes {
		resource, ok := c.Object.(*berthv1.AppService)
		if !ok {
			continue
		}
		last := cmp.Or(latest[c.Key], resource)
		if resource.WriteTime().Before(last.WriteTime()) || resource.IntentUID() == last.IntentUID() && resource.AppGeneration() < last.AppGeneration() {
			found.add(resource.Name, "at revision %d (%s) it went from the write of %s back to that of %s", c.Revision,
				c.Time.Format(time.StampMilli), last.WriteTime().Format(time.StampMicro), resource.WriteTime().Format(time.StampMicro))
		}
		latest[c.Key] = resource
	}
	return found
}

// annotationPods says, among other things, which generation a Deployment's pods came from.
const annotationPods = "berth.dev/pods"

func deploymentsWentForwards(e *evidence) []violation {
	var found violations
	latest := map[types.UID]int64{}
	for _, c := range e.Changes {
		deployment, ok := c.Object.(*appsv1.Deployment)
		if !ok {
			continue
		}
		var pods struct{ Revision int64 }
		if err := json.Unmarshal([]byte(deployment.Annotations[annotationPods]), &pods); err != nil {
			found.add(deployment.Name, "at revision %d it does not say which generation it runs: %v", c.Revision, err)
		} else if last := latest[deployment.UID]; pods.Revision < last {
			found.add(deployment.Name, "at revision %d (%s) it went from generation %d back to %d", c.Revision, c.Time.Format(time.StampMilli), last, pods.Revision)
		}
		latest[deployment.UID] = pods.Revision
	}
	return found
}
