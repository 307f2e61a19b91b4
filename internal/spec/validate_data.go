package spec

import (
	"strings"
	"time"
	_ "time/tzdata" // Time zones must be known even in an image with no files.

	"github.com/robfig/cron/v3"

	pb "berth.dev/berth/gen/berth/v1"
)

func (v *Violations) checkData(spec *pb.AppServiceSpec, at Path) {
	v.checkSingleWriter(spec, at)
	for i, disk := range spec.GetStorage() {
		at := at.Field("storage").Index(i).Field("size")
		if disk.Size == nil {
			continue
		}
		if size, ok := v.quantity(disk.GetSize(), at); ok && size.Value() < 1<<20 {
			v.Addf(at, `is in bytes; give at least "1Mi", such as "10Gi"`)
		}
	}
	jobs := firstUse{}
	for i, job := range spec.GetJobs() {
		v.unique(jobs, job.GetName(), at.Field("jobs").Index(i).Field("name"))
	}
	v.checkJobLabels(spec, at.Field("podLabels"))
}

// checkJobLabels keeps off the labels by which a Job knows its pods. Kubernetes
// would accept the CronJob, and then refuse every run of it.
func (v *Violations) checkJobLabels(spec *pb.AppServiceSpec, at Path) {
	for key := range spec.GetPodLabels() {
		if name := strings.TrimPrefix(key, "batch.kubernetes.io/"); (len(spec.GetJobs()) > 0 || spec.GetPreDeploy() != nil) && (name == "job-name" || name == "controller-uid") {
			v.Addf(at.Key(key), "is set by Kubernetes on the pods of jobs; remove it or use another key")
		}
	}
}

// checkSingleWriter keeps two pods off one disk. On two nodes the second would
// hang, and on one they could corrupt the data.
func (v *Violations) checkSingleWriter(spec *pb.AppServiceSpec, at Path) {
	if len(spec.GetStorage()) == 0 {
		return
	}
	const shared = "; for a disk that pods share, use volumes with a persistentVolumeClaim"
	if spec.GetReplicas() > 1 {
		v.Addf(at.Field("replicas"), "is %d, but storage serves one pod; set it to 1"+shared, spec.GetReplicas())
	}
	if spec.GetAutoscaling() != nil {
		v.Addf(at.Field("autoscaling"), "cannot go with storage, which serves one pod; set replicas to 1"+shared)
	}
	if rollout := spec.GetRollout(); rollout.GetStrategy() == "RollingUpdate" || rollout.GetMaxSurge() != nil || rollout.GetMaxUnavailable() != nil {
		v.Addf(at.Field("rollout"), "cannot be a rolling update with storage, as two pods would have the disk; use Recreate")
	}
}

// command is what a job, preDeploy and a task have in common.
type command interface {
	GetCommand() []string
	GetArgs() []string
	GetEnv() []*pb.EnvVar
}

func (v *Violations) checkCommand(c command, at Path) {
	v.checkEnv(c.GetEnv(), at.Field("env"))
	if len(c.GetCommand())+len(c.GetArgs()) == 0 {
		v.Addf(at.Field("command"), "is required unless args is set, or this would start the app itself")
	}
}

func (v *Violations) checkTask(task *pb.Task, at Path) {
	switch {
	case task.GetRedacted():
		v.Addf(at.Field("redacted"), "says that a viewer read this task, so its command is missing; get it again as a deployer")
	case task.GetJob() == "":
		v.checkCommand(task, at)
	case len(task.GetCommand())+len(task.GetArgs())+len(task.GetEnv()) > 0:
		v.Addf(at.Field("job"), "runs with the job's own command, args and env; leave those out, or leave job out")
	}
}

// IsJobOnly reports whether an app is there only for its jobs. One with a Service is not: at 0 it is an app that is down.
func IsJobOnly(spec *pb.AppServiceSpec) bool {
	return FewestPods(spec) == 0 && len(spec.GetJobs()) > 0 && !HasService(spec)
}

func (v *Violations) checkJob(job *pb.Job, at Path) {
	v.checkCommand(job, at)
	// The check for TZ comes first: the parser panics on some schedules that have it.
	if schedule := job.GetSchedule(); strings.Contains(schedule, "TZ") {
		v.Addf(at.Field("schedule"), "must not name a time zone; set timeZone")
	} else if _, err := cron.ParseStandard(schedule); err != nil && schedule != "" {
		v.Addf(at.Field("schedule"), `must be five cron fields such as "0 3 * * *", or a word such as @daily: %s`, Clip(err.Error()))
	}
	if zone := job.GetTimeZone(); zone != "" {
		if _, err := time.LoadLocation(zone); err != nil || strings.EqualFold(zone, "Local") || strings.Contains(zone, ".") || strings.Contains(zone, "//") {
			v.Addf(at.Field("timeZone"), "must be a name from the time zone database, such as Europe/Paris")
		}
	}
}
