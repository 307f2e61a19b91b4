// Package instances finds the pods of an app, and answers the server's requests to list them and to reach into them.
package instances

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/observe"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// The roles of a pod.
const (
	RoleStable = "stable"
	RoleCanary = "canary"
	RoleTask   = "task"
)

// annotationRevision holds the revision that a task's Job runs.
const annotationRevision = "berth.dev/revision"

// Pod is a pod that belongs to an app. It may be the cache's own copy, so it must not be changed.
type Pod struct {
	*corev1.Pod
	Role     string
	Revision int32
	// Task is the name of its Job, if it has one.
	Task string
}

// View is what an app has at one moment.
type View struct {
	// Pods are ordered by name.
	Pods []Pod
	// MainContainer names the app's own container.
	MainContainer string
	// TaskHasEnded has an entry for each Job.
	TaskHasEnded map[string]bool
}

// Finder finds an app's pods by following owner references. Labels only narrow
// the search, since a deployer can give any of them to the pods of another app.
type Finder struct {
	cached, live client.Reader
	// recent holds what the cache lacks, so that a stream which looks often does not ask the API server as often.
	recent *cache.Expiring
}

// NewFinder returns a finder. The cache must have the operator's indexes.
func NewFinder(cached, live client.Reader) *Finder {
	return &Finder{cached: cached, live: live, recent: cache.NewExpiring()}
}

// Find returns nil while the cluster does not have the app.
func (f *Finder) Find(ctx context.Context, reference *pb.AppReference) (*View, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	app := new(berthv1.AppService)
	err := f.cached.Get(ctx, client.ObjectKey{Namespace: reference.GetNamespace(), Name: reference.GetId()}, app, client.UnsafeDisableDeepCopy)
	if err != nil || app.IntentUID() != reference.GetUid() {
		return nil, client.IgnoreNotFound(err)
	}
	view := &View{MainContainer: render.MainContainer(app), TaskHasEnded: map[string]bool{}}
	if err := errors.Join(f.addServing(ctx, app, view), f.addTasks(ctx, app, view)); err != nil {
		return nil, Explain(err)
	}
	slices.SortFunc(view.Pods, func(a, b Pod) int { return cmp.Compare(a.Name, b.Name) })
	return view, nil
}

func (f *Finder) list(ctx context.Context, app *berthv1.AppService, lists ...client.ObjectList) (err error) {
	for _, list := range lists {
		err = errors.Join(err, f.cached.List(ctx, list, client.InNamespace(app.Namespace), client.MatchingFields{observe.ByApp: app.Name}, client.UnsafeDisableDeepCopy))
	}
	return err
}

// serving is what may run under an app's Deployments.
type serving struct {
	sets appsv1.ReplicaSetList
	pods corev1.PodList
}

func (f *Finder) addServing(ctx context.Context, app *berthv1.AppService, view *View) error {
	var deployments appsv1.DeploymentList
	labelled := new(serving)
	if err := f.list(ctx, app, &deployments, &labelled.sets, &labelled.pods); err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		if !child.Owns(app, &deployment) {
			continue
		}
		candidates := labelled
		if len(app.Spec.Selector) > 0 {
			var err error
			if candidates, err = f.selectedBy(ctx, &deployment); err != nil {
				return err
			}
		}
		view.Pods = append(view.Pods, candidates.ownedBy(app, &deployment)...)
	}
	return nil
}

func (s *serving) ownedBy(app *berthv1.AppService, deployment *appsv1.Deployment) (pods []Pod) {
	role := RoleStable
	if deployment.Name != app.Name {
		role = RoleCanary
	}
	revisions := map[types.UID]int32{}
	for i := range s.sets.Items {
		if set := &s.sets.Items[i]; metav1.IsControlledBy(set, deployment) {
			// Pods that were adopted or are older than the record have been serving the last ready revision.
			revisions[set.UID] = cmp.Or(recordedRevision(set), int32(app.Status.ReadyGeneration))
		}
	}
	for i := range s.pods.Items {
		pod := &s.pods.Items[i]
		if revision, owned := revisions[controllerOf(pod)]; owned {
			pods = append(pods, Pod{Pod: pod, Role: role, Revision: revision})
		}
	}
	return pods
}

func recordedRevision(set *appsv1.ReplicaSet) int32 {
	var record struct{ Revision int32 }
	_ = json.Unmarshal([]byte(set.Annotations[child.AnnotationPods]), &record) // With no record it stays 0.
	return record.Revision
}

func controllerOf(object metav1.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}

// selectedBy asks the API server, as an adopted Deployment's pods may lack the label that would put them in the cache.
func (f *Finder) selectedBy(ctx context.Context, deployment *appsv1.Deployment) (*serving, error) {
	if known, ok := f.recent.Get(deployment.UID); ok {
		return known.(*serving), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return nil, err
	}
	found, options := new(serving), &client.ListOptions{Namespace: deployment.Namespace, LabelSelector: selector}
	// The pods come first, so that the ReplicaSet of each is in the second list.
	if err := errors.Join(f.live.List(ctx, &found.pods, options), f.live.List(ctx, &found.sets, options)); err != nil {
		return nil, err
	}
	f.recent.Set(deployment.UID, found, time.Second)
	return found, nil
}

func (f *Finder) addTasks(ctx context.Context, app *berthv1.AppService, view *View) error {
	var (
		schedules batchv1.CronJobList
		jobs      batchv1.JobList
	)
	if err := f.list(ctx, app, &schedules, &jobs); err != nil {
		return err
	}
	owned := slices.DeleteFunc(jobs.Items, func(job batchv1.Job) bool {
		return !child.Owns(app, &job) && !slices.ContainsFunc(schedules.Items, func(schedule batchv1.CronJob) bool {
			return child.Owns(app, &schedule) && metav1.IsControlledBy(&job, &schedule)
		})
	})
	pods, err := f.podsOf(ctx, app.Namespace, owned)
	for _, job := range owned {
		view.TaskHasEnded[job.Name] = snapshot.RunEnd(&job) != nil
		revision, _ := strconv.ParseInt(job.Annotations[annotationRevision], 10, 32) // A scheduled run has none.
		for _, pod := range pods[job.UID] {
			view.Pods = append(view.Pods, Pod{Pod: pod, Role: RoleTask, Revision: int32(revision), Task: job.Name})
		}
	}
	return err
}

// podsOf returns the pods of some Jobs, which are not in the cache.
func (f *Finder) podsOf(ctx context.Context, namespace string, jobs []batchv1.Job) (map[types.UID][]*corev1.Pod, error) {
	type version struct {
		job      types.UID
		resource string
	}
	pods := map[types.UID][]*corev1.Pod{}
	var unknown []*batchv1.Job
	for i := range jobs {
		if known, ok := f.recent.Get(version{jobs[i].UID, jobs[i].ResourceVersion}); ok {
			pods[jobs[i].UID] = known.([]*corev1.Pod)
		} else {
			unknown = append(unknown, &jobs[i])
		}
	}
	for some := range slices.Chunk(unknown, 100) {
		listed, err := f.listPodsOf(ctx, namespace, some)
		if err != nil {
			return nil, err
		}
		for _, job := range some {
			for i := range listed {
				if pod := &listed[i]; metav1.IsControlledBy(pod, job) {
					pods[job.UID] = append(pods[job.UID], pod)
				}
			}
			lasts := 500 * time.Millisecond
			if snapshot.RunEnd(job) != nil && !slices.ContainsFunc(pods[job.UID], func(pod *corev1.Pod) bool { return !snapshot.HasEnded(pod) }) {
				lasts = time.Minute
			}
			f.recent.Set(version{job.UID, job.ResourceVersion}, pods[job.UID], lasts)
		}
	}
	return pods, nil
}

func (f *Finder) listPodsOf(ctx context.Context, namespace string, jobs []*batchv1.Job) ([]corev1.Pod, error) {
	var uids []string
	for _, job := range jobs {
		uids = append(uids, string(job.UID))
	}
	ofJobs, err := labels.NewRequirement(batchv1.ControllerUidLabel, selection.In, uids)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = f.live.List(ctx, &pods, &client.ListOptions{Namespace: namespace, LabelSelector: labels.NewSelector().Add(*ofJobs)})
	return pods.Items, err
}
