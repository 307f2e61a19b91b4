package bench

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
)

// measureFailover times a change that is made as the leader goes, until its Deployment has it.
func measureFailover(b *bench) {
	const election = "--lease-namespace=default"
	s := b.startStack()
	team := s.addTeam("team")
	s.deploy(team, 1, s.app(0))()
	events := s.plane.watchDeployments(team)
	defer events.Stop()
	s.reconciler.Stop()
	s.reconciler = s.newReconciler(election)
	s.reconciler.Await(connected)

	measure := func(id string, end func(process)) {
		if !b.wants(id) {
			return
		}
		for range b.failovers {
			standby := s.newReconciler(election)
			standby.Await("(?i)attempting to acquire leader lease")
			image, started := newImage(), time.Now()
			end(s.reconciler)
			s.check(s.service.setImage(s.ctx, team, appID(0), image))
			s.check(until(events, func(d *appsv1.Deployment) bool { return d.Spec.Template.Spec.Containers[0].Image == image }))
			b.row(id).Observe(time.Since(started).Seconds())
			s.reconciler = standby
		}
	}
	measure("failover/stop", process.Stop)
	measure("failover/kill", process.Kill)
}
