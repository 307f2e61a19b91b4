// Package predeploy keeps track of what spec.preDeploy has succeeded for, and so of when it must run. It is pure.
package predeploy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// A run's Job says what it is for, as the status that tells of it may never be written.
const (
	annotationNumber  = "berth.dev/run"
	annotationChange  = "berth.dev/change"
	annotationSubject = "berth.dev/subject"
)

// annotationSucceeded keeps the successes on the Deployment too, which outlives an AppService that is made again.
const annotationSucceeded = "berth.dev/pre-deployed"

// remembered is more successes than there are revisions to roll back to.
const remembered = 128

// Record is all that is known of an app's runs.
type Record struct {
	berthv1.PreDeployStatus
	app *berthv1.AppService
}

// Read returns an app's record, as of its last status. deployment may be nil.
func Read(app *berthv1.AppService, deployment *appsv1.Deployment) *Record {
	r := &Record{*app.Status.PreDeploy.DeepCopy(), app}
	if deployment != nil && child.Owns(app, deployment) && len(r.Succeeded) == 0 {
		r.Succeeded = strings.Fields(deployment.Annotations[annotationSucceeded])
	}
	return r
}

// Keep has the desired Deployment hold the successes.
func (r *Record) Keep(desired *appsv1.Deployment) {
	metadata.Annotate(desired, annotationSucceeded, strings.Join(r.Succeeded, " "))
}

// subject names what a run is for: an image with a preDeploy, and the image's bytes if they are known.
func subject(key, digest string) string {
	_, sum, _ := strings.Cut(digest, ":")
	return fmt.Sprintf("%s@%.12s", key, sum)
}

func (r *Record) key() string {
	return berthv1.Hash([]string{r.app.Spec.Image, berthv1.Hash(r.app.Spec.PreDeploy)})
}

// IsDone reports whether the spec's pods may start. Only a pin shows that a tag stands for other bytes than it did.
func (r *Record) IsDone() bool {
	if r.app.Spec.PreDeploy == nil {
		return true
	}
	unpinned, wanted := subject(r.key(), ""), subject(r.key(), r.app.Spec.Control.PinnedDigest)
	return slices.ContainsFunc(r.Succeeded, func(done string) bool { return done == unpinned || strings.HasPrefix(done, wanted) })
}

// change tells one try from the next. A scale, a pause and a change of routing are no new try.
func (r *Record) change() string {
	spec := r.app.Spec
	spec.Replicas, spec.Autoscaling = nil, nil
	spec.Control.Intent, spec.Control.Routing, spec.Control.Paused, spec.Control.Rollback = nil, nil, false, false
	return spec.Hash()
}

// IsCurrent reports whether the latest run was started for the present spec.
func (r *Record) IsCurrent() bool { return r.Task != "" && r.Change == r.change() }

// IsUnderWay reports whether the latest run has yet to end.
func (r *Record) IsUnderWay() bool { return r.Task != "" && !r.State.HasEnded() }

// IsDue reports whether the spec calls for a run that has not been started.
func (r *Record) IsDue() bool { return !r.IsDone() && !r.IsCurrent() }

// Follow brings the record up to date with the runs in the cluster. They are nil if they were not read.
func (r *Record) Follow(seen *snapshot.PreDeploys) {
	if seen != nil {
		r.follow(seen.Latest)
	}
	if r.State.HasEnded() && !r.IsCurrent() {
		// If the spec comes back to the one that failed, that is a new try.
		r.PreDeployRun = berthv1.PreDeployRun{}
	}
}

func (r *Record) follow(latest *snapshot.Run) {
	if latest != nil && Number(latest.Job) > r.Runs {
		r.Runs, r.PreDeployRun = Number(latest.Job), berthv1.PreDeployRun{Task: latest.Name, Change: latest.Annotations[annotationChange]}
	}
	switch {
	case !r.IsUnderWay():
		return
	case latest == nil || latest.Name != r.Task:
		r.State, r.Message = berthv1.RunFailed, "Its Job was deleted, so no one can tell how far it got."
		return
	}
	main := render.MainContainer(r.app)
	result := runs.Judge(*latest, main)
	if r.State, r.Message, r.Pod = result.State, result.Message, result.Pod; r.State == berthv1.RunSucceeded {
		r.Succeeded = append(r.Succeeded, subjectOf(*latest, main))
		r.Succeeded = r.Succeeded[max(0, len(r.Succeeded)-remembered):]
	}
}

// subjectOf adds the digest that a run's pod had, unless that was pinned beforehand.
func subjectOf(run snapshot.Run, main string) string {
	asked := run.Annotations[annotationSubject]
	key, unpinned := strings.CutSuffix(asked, "@")
	if !unpinned {
		return asked
	}
	_, digest, _ := strings.Cut(snapshot.Container(cmp.Or(run.LastPod(), new(corev1.Pod)), main).ImageID, "@")
	return subject(key, digest)
}

// Next returns the Job of the run that is due.
func (r *Record) Next(now time.Time) *batchv1.Job {
	job := render.PreDeploy(r.app, r.Runs+1, now)
	job.Annotations[annotationNumber] = fmt.Sprint(r.Runs + 1)
	job.Annotations[annotationChange] = r.change()
	job.Annotations[annotationSubject] = subject(r.key(), r.app.Spec.Control.PinnedDigest)
	return job
}

// Number returns a Job's place among its app's runs of preDeploy, or 0 if it is no such run.
func Number(job *batchv1.Job) int32 {
	number, _ := strconv.ParseInt(job.Annotations[annotationNumber], 10, 32)
	return int32(number)
}
