package spec

import (
	"strings"
	"time"
	_ "time/tzdata" // Time zones must be known even in an image with no files.

	"github.com/robfig/cron/v3"

	pb "berth.dev/berth/gen/berth/v1"
)

func (v *Violations) checkData(spec *pb.AppServiceSpec, at path) {
	v.checkSingleWriter(spec, at)
	for i, disk := range spec.GetStorage() {
		at := at.field("storage").index(i).field("size")
		if disk.Size == nil {
			continue
		}
		if size, ok := v.quantity(disk.GetSize(), at); ok && size.Value() < 1<<20 {
			v.addf(at, `is in bytes; give at least "1Mi", such as "10Gi"`)
		}
	}
	jobs := firstUse{}
	for i, job := range spec.GetJobs() {
		v.unique(jobs, job.GetName(), at.field("jobs").index(i).field("name"))
	}
	v.checkJobLabels(spec, at.field("podLabels"))
}

// checkJobLabels keeps off the labels by which a Job knows its pods. Kubernetes
// would accept the CronJob, and then refuse every run of it.
func (v *Violations) checkJobLabels(spec *pb.AppServiceSpec, at path) {
	for key := range spec.GetPodLabels() {
		if name := strings.TrimPrefix(key, "batch.kubernetes.io/"); len(spec.GetJobs()) > 0 && (name == "job-name" || name == "controller-uid") {
			v.addf(at.key(key), "is set by Kubernetes on the pods of jobs; remove it or use another key")
		}
	}
}

// checkSingleWriter keeps two pods off one disk. On two nodes the second would
// hang, and on one they could corrupt the data.
func (v *Violations) checkSingleWriter(spec *pb.AppServiceSpec, at path) {
	if len(spec.GetStorage()) == 0 {
		return
	}
	const shared = "; for a disk that pods share, use volumes with a persistentVolumeClaim"
	if spec.GetReplicas() > 1 {
		v.addf(at.field("replicas"), "is %d, but storage serves one pod; set it to 1"+shared, spec.GetReplicas())
	}
	if spec.GetAutoscaling() != nil {
		v.addf(at.field("autoscaling"), "cannot go with storage, which serves one pod; set replicas to 1"+shared)
	}
	if rollout := spec.GetRollout(); rollout.GetStrategy() == "RollingUpdate" || rollout.GetMaxSurge() != nil || rollout.GetMaxUnavailable() != nil {
		v.addf(at.field("rollout"), "cannot be a rolling update with storage, as two pods would have the disk; use Recreate")
	}
}

func (v *Violations) checkJob(job *pb.Job, at path) {
	v.checkEnv(job.GetEnv(), at.field("env"))
	if len(job.GetCommand())+len(job.GetArgs()) == 0 {
		v.addf(at.field("command"), "is required unless args is set, or the job would start the app itself")
	}
	// The check for TZ comes first: the parser panics on some schedules that have it.
	if schedule := job.GetSchedule(); strings.Contains(schedule, "TZ") {
		v.addf(at.field("schedule"), "must not name a time zone; set timeZone")
	} else if _, err := cron.ParseStandard(schedule); err != nil && schedule != "" {
		v.addf(at.field("schedule"), `must be five cron fields such as "0 3 * * *", or a word such as @daily: %s`, Clip(err.Error()))
	}
	if zone := job.GetTimeZone(); zone != "" {
		if _, err := time.LoadLocation(zone); err != nil || strings.EqualFold(zone, "Local") || strings.Contains(zone, ".") || strings.Contains(zone, "//") {
			v.addf(at.field("timeZone"), "must be a name from the time zone database, such as Europe/Paris")
		}
	}
}
