// Package logs merges the logs of an app's containers into one stream, which can be resumed after any line.
package logs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/budget"
	"berth.dev/berth/reconciler/internal/instances"
	"berth.dev/berth/reconciler/internal/snapshot"
	"berth.dev/berth/reconciler/internal/tunnel"
)

const (
	// These count the containers that are being read. Each can hold a few hundred KiB, and makes every cursor longer.
	maxOfStream, maxOfEnvironment, maxOfCluster = 200, 400, 1000
	// maxEndedTasks is how many finished pods of tasks a stream begins with, unless it asks for one.
	maxEndedTasks = 10
)

// Register has a mux answer the requests for logs.
func Register(requests *tunnel.Mux, finder *instances.Finder, kubelets *Kubelets) {
	readers := budget.New(maxOfCluster, maxOfEnvironment)
	tunnel.HandleStream(requests, func(ctx context.Context, query *pb.LogsQuery, replies *tunnel.Stream) error {
		s := &stream{
			finder: finder, kubelets: kubelets, readers: readers,
			query: query, request: query.GetRequest(), out: output{replies: replies}, members: map[key]*member{},
		}
		return s.run(ctx)
	})
}

// stream serves one request. Only the goroutine of that touches it.
type stream struct {
	finder   *instances.Finder
	kubelets *Kubelets
	readers  *budget.Budget
	query    *pb.LogsQuery
	request  *pb.StreamLogsRequest

	out     output
	members map[key]*member
	// isFull says that the caller has been told of containers that are left out.
	isFull bool
}

// container is one container of one pod, as it was last seen.
type container struct {
	key    key
	pod    instances.Pod
	status corev1.ContainerStatus
}

// member is a container that the stream covers.
type member struct {
	container
	source  *source
	release func()
	// isBusy says that a goroutine has the source, and isGone that the pod is no longer there.
	isBusy, isGone bool
	failures       int
	notBefore      time.Time
}

func (s *stream) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() {
		for _, m := range s.members {
			m.release()
		}
	}()
	view, err := s.finder.Find(ctx, s.query.GetApp())
	if err != nil {
		return err
	}
	view = cmp.Or(view, new(instances.View))
	if s.request.GetCursor() == "" {
		err = s.begin(view)
	} else {
		err = s.resume(view)
	}
	if err == nil {
		err = s.sendBacklog(ctx)
	}
	if err == nil && s.request.GetFollow() {
		err = s.follow(ctx, view)
	}
	return cmp.Or(err, s.out.flush())
}

// begin refuses a request that names what is not there, or that is too large to be served whole.
func (s *stream) begin(view *instances.View) error {
	s.out.cursor = newCursor(max(0, s.query.GetSince().AsTime().UnixNano()), time.Now())
	pods := s.podsIn(view)
	_, hasTask := view.TaskHasEnded[s.request.GetTask()]
	switch name := s.request.GetInstance(); {
	case name != "" && !slices.ContainsFunc(view.Pods, func(pod instances.Pod) bool { return pod.Name == name }):
		return instances.NoSuchInstance(name)
	case s.request.GetTask() != "" && !hasTask && !s.request.GetFollow():
		return tunnel.Fail(pb.Failure_NOT_FOUND, "the cluster has no run of task %q; it has yet to start, or its pod has been removed", s.request.GetTask())
	case s.request.GetContainer() != "" && slices.ContainsFunc(pods, hasStarted):
		if err := instances.RequireContainer(pods, s.request.GetContainer()); err != nil {
			return err
		}
	}
	if !s.isAboutOne() {
		pods = withoutOldTasks(pods)
	}
	containers := s.containersOf(pods)
	if len(containers) > maxOfStream {
		return tunnel.Fail(pb.Failure_TOO_LARGE, "that is %d containers, and one stream reads at most %d; choose an instance, a container or a revision", len(containers), maxOfStream)
	}
	for _, c := range containers {
		if !s.admit(c) {
			return errTooManyReaders
		}
	}
	return nil
}

var errTooManyReaders = tunnel.Fail(pb.Failure_RATE_LIMITED,
	"the open log streams of an environment may read %d containers in all, and those of a cluster %d; close some, or choose an instance", maxOfEnvironment, maxOfCluster)

// hasStarted reports whether a pod's status names its init containers yet.
func hasStarted(pod instances.Pod) bool { return len(pod.Status.ContainerStatuses) > 0 }

func (s *stream) resume(view *instances.View) error {
	var ok bool
	if s.out.cursor, ok = parseCursor(s.request.GetCursor()); !ok {
		return tunnel.Fail(pb.Failure_INVALID_FIELD, "cursor: is not the cursor of a log line; leave it out to begin afresh")
	}
	for _, c := range s.containersOf(s.podsIn(view)) {
		if s.out.cursor.has(c.key) && !s.admit(c) {
			return errTooManyReaders
		}
	}
	vanished := slices.DeleteFunc(slices.Clone(s.out.cursor.keys), func(k key) bool { return s.members[k] != nil })
	for _, k := range vanished {
		s.out.cursor.remove(k)
	}
	if len(vanished) > 0 {
		s.out.notice("An instance was removed while the stream was cut, so its last lines may be missing.")
	}
	s.update(view)
	return nil
}

// isAboutOne reports whether the request names a pod or a task, and so has an end.
func (s *stream) isAboutOne() bool { return s.request.GetInstance() != "" || s.request.GetTask() != "" }

func (s *stream) podsIn(view *instances.View) []instances.Pod {
	return slices.DeleteFunc(slices.Clone(view.Pods), func(pod instances.Pod) bool {
		return cmp.Or(s.request.GetInstance(), pod.Name) != pod.Name || cmp.Or(s.request.GetTask(), pod.Task) != pod.Task ||
			s.request.GetRevision() != 0 && !slices.Contains(s.query.GetRevisions(), pod.Revision)
	})
}

func isEndedTask(pod instances.Pod) bool {
	return pod.Role == instances.RoleTask && snapshot.HasEnded(pod.Pod)
}

func withoutOldTasks(pods []instances.Pod) (kept []instances.Pod) {
	slices.SortStableFunc(pods, func(a, b instances.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	ended := 0
	for _, pod := range pods {
		if isEndedTask(pod) {
			if ended++; ended > maxEndedTasks {
				continue
			}
		}
		kept = append(kept, pod)
	}
	return kept
}

func (s *stream) containersOf(pods []instances.Pod) (containers []container) {
	for _, pod := range pods {
		for _, status := range pod.Statuses() {
			if cmp.Or(s.request.GetContainer(), status.Name) == status.Name && (!s.request.GetPrevious() || crashOf(status) != nil) {
				containers = append(containers, container{keyOf(string(pod.UID), status.Name), pod, status})
			}
		}
	}
	return containers
}

// admit makes a container a member, if there is room. One that the cursor lacks is read from its beginning.
func (s *stream) admit(c container) bool {
	if len(s.members) >= maxOfStream {
		return false
	}
	release, ok := s.readers.Take(c.pod.Namespace, 1)
	if !ok {
		return false
	}
	cursor := s.out.cursor
	if !cursor.has(c.key) {
		cursor.set(c.key, position{at: cursor.since})
	}
	s.members[c.key] = &member{container: c, release: release, source: &source{
		kubelets: s.kubelets, pod: c.pod, container: c.status, contains: []byte(s.request.GetContains()),
		position: cursor.positions[c.key],
	}}
	return true
}

// update brings the members in line with the pods that there are now.
func (s *stream) update(view *instances.View) {
	for _, m := range s.members {
		m.isGone = true
	}
	leftOut := 0
	for _, c := range s.containersOf(s.podsIn(view)) {
		switch m := s.members[c.key]; {
		case m != nil:
			m.container, m.isGone = c, false
		case !s.isAboutOne() && isEndedTask(c.pod) && c.pod.CreationTimestamp.Time.Before(s.out.cursor.began):
			// The first stream chose to do without it.
		case !s.admit(c):
			leftOut++
		}
	}
	if leftOut > 0 && !s.isFull {
		s.out.notice(fmt.Sprintf("The limit on containers that are read at once is reached, so %d are left out until there is room.", leftOut))
	}
	s.isFull = leftOut > 0
}
