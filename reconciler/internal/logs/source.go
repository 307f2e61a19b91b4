package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/reconciler/internal/instances"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const gapNotice = "Lines may be missing here: the node no longer has the place in the log that was last read."

// rotationTime is less than the least that one of a kubelet's log files covers.
const rotationTime = 5 * time.Second

// disorder is far more than the times of neighbouring lines can be out of order.
const disorder = 100 * time.Millisecond

var errRecheck = errors.New("the log must be opened again, to see whether lines were missed")

// entry is a line or a notice, with the position after it.
type entry struct {
	at           int64
	text, notice string
	truncated    bool
	position     position
}

// source reads one container's log, through all its runs. One goroutine uses it at a time.
type source struct {
	kubelets  *Kubelets
	pod       instances.Pod
	container corev1.ContainerStatus
	contains  []byte
	// emit hands on the lines that have arrived together.
	emit func([]entry)
	// canWait says that a read may be put off until the container's status has caught up.
	canWait bool

	position position
	// drained is the id of the last run that has been read to its end.
	drained string
	// nextRun is the number of the run after that one, or 0 if that is not known.
	nextRun int32
	// isBetweenRuns says that the position is at the end of a run, so that the next will not have its line.
	isBetweenRuns bool
	// followed is the id of a run whose log the last read has seen end, perhaps before any status says that the run has.
	followed string
}

// run is one life of a container, as a kubelet offers it.
type run struct {
	id string
	// number counts the restarts before it.
	number               int32
	isPrevious, hasEnded bool
}

// runsOf returns the runs that a kubelet has, oldest first.
func runsOf(container corev1.ContainerStatus) (runs []run) {
	state, lastNumber := container.State, container.RestartCount
	hasPresent := container.ContainerID != "" && (state.Running != nil || state.Terminated != nil)
	if hasPresent {
		lastNumber--
	}
	if last := container.LastTerminationState.Terminated; last != nil && last.ContainerID != "" {
		runs = append(runs, run{id: last.ContainerID, number: lastNumber, isPrevious: true, hasEnded: true})
	}
	if hasPresent {
		runs = append(runs, run{id: container.ContainerID, number: container.RestartCount, hasEnded: state.Terminated != nil})
	}
	return runs
}

// hasMoved reports whether a request for a run would get another, from a container with a newer status.
func (r run) hasMoved(now corev1.ContainerStatus) bool {
	return slices.ContainsFunc(runsOf(now), func(other run) bool { return other.isPrevious == r.isPrevious && other.id != r.id })
}

// crashOf returns the run that "previous" means: the last that has ended, unless that was the only one and went well.
func crashOf(container corev1.ContainerStatus) []run {
	runs := runsOf(container)
	switch exit := container.State.Terminated; {
	case len(runs) > 0 && exit != nil && exit.ExitCode != 0:
		return runs[len(runs)-1:]
	case len(runs) > 0 && runs[0].isPrevious:
		return runs[:1]
	}
	return nil
}

// unread returns the runs that may have lines after the position.
func (s *source) unread() []run {
	runs := runsOf(s.container)
	for i, r := range runs {
		if r.id == s.drained {
			return runs[i+1:]
		}
	}
	// A status has whole seconds, and a runtime can note the exit before it has written the last lines.
	if len(runs) == 2 && s.container.LastTerminationState.Terminated.FinishedAt.Add(rotationTime).UnixNano() < s.position.at {
		return runs[1:]
	}
	return runs
}

// isWhole reports whether all that the container is known to have written has been read.
func (s *source) isWhole() bool {
	runs := s.unread()
	return len(runs) == 0 || runs[len(runs)-1].id == s.followed
}

// catchUp reads some runs from the position on. With follow, it stays with one that has not ended until it does.
func (s *source) catchUp(ctx context.Context, runs []run, follow bool) error {
	for i, r := range runs {
		s.noteLostRuns(r)
		err := s.read(ctx, r, corev1.PodLogOptions{Follow: follow && !r.hasEnded})
		switch {
		case err == nil:
		case i == len(runs)-1 || ctx.Err() != nil || isOutage(err):
			return err
		default: // Nodes clear old runs away, and that is no reason to do without the present one.
			s.emit([]entry{{notice: "The run before this one cannot be read: " + err.Error(), position: s.position}})
			s.drained, s.nextRun, s.isBetweenRuns = r.id, r.number+1, true
		}
	}
	return nil
}

// noteLostRuns tells of the runs before r that came and went while the reader was behind. A node keeps only the last two.
func (s *source) noteLostRuns(r run) {
	if s.nextRun > 0 && r.number > s.nextRun {
		s.emit([]entry{{notice: gapNotice, position: s.position}})
		s.nextRun = r.number
	}
}

// tail reads the last lines of a run.
func (s *source) tail(ctx context.Context, r run, lines int) (err error) {
	if lines > 0 && len(s.contains) > 0 {
		err = s.tailMatches(ctx, r, lines)
	} else {
		err = s.tailAll(ctx, r, lines)
	}
	// If the run has no lines, the stream must still not go on with the run before.
	if s.position.count == 0 && !r.isPrevious {
		s.position.at = max(s.position.at, s.startTime().UnixNano())
	}
	return err
}

func (s *source) tailAll(ctx context.Context, r run, lines int) error {
	emit, contains, first := s.emit, s.contains, int64(0)
	defer func() { s.emit, s.contains = emit, contains }()
	// For no lines it reads one in silence, which gives the position of the log's end.
	s.contains, s.emit = nil, func(entries []entry) {
		if first = cmp.Or(first, entries[0].at); lines > 0 {
			emit(entries)
		}
	}
	err := s.read(ctx, r, corev1.PodLogOptions{TailLines: new(int64(max(lines, 1)))})
	if err == nil && first != 0 && first == s.position.at {
		s.position.count = allOfThatTime // The tail may have begun among lines that share a time.
	}
	return err
}

// tailMatches reads the log twice, so that it need not hold the lines while it finds out which are the last.
func (s *source) tailMatches(ctx context.Context, r run, lines int) error {
	scout, starts := *s, []position{s.position}
	scout.emit = func(entries []entry) {
		for _, e := range entries {
			starts = append(starts, e.position)
		}
		starts = starts[max(0, len(starts)-lines-1):]
	}
	if err := scout.read(ctx, r, corev1.PodLogOptions{}); err != nil {
		return err
	}
	if s.position = starts[0]; len(starts) == 1 {
		s.position = scout.position
	}
	return s.read(ctx, r, corev1.PodLogOptions{})
}

func (s *source) startTime() time.Time {
	if running := s.container.State.Running; running != nil {
		return running.StartedAt.Time
	}
	return s.container.State.Terminated.StartedAt.Time
}

// read makes one request, and emits those of its lines that are after the position.
func (s *source) read(ctx context.Context, r run, options corev1.PodLogOptions) error {
	options.Container, options.Previous = s.container.Name, r.isPrevious
	if s.position.at > int64(time.Second) {
		options.SinceTime = &metav1.Time{Time: time.Unix(0, s.position.at).Add(-disorder)}
	}
	log, err := s.kubelets.open(ctx, s.pod.Namespace, s.pod.Name, options)
	if err != nil {
		return err
	}
	defer log.Close()
	// A request names no run. After a restart that the status does not show yet, it gets the lines of another.
	if s.canWait {
		if pod, err := s.kubelets.pod(ctx, s.pod.Namespace, s.pod.Name); err == nil && r.hasMoved(snapshot.Container(pod, s.container.Name)) {
			return errRecheck
		}
	}
	seek := seeker{to: s.position}
	if err := s.scan(newScanner(log), &seek, options.Follow); !errors.Is(err, io.EOF) {
		return cmp.Or(ctx.Err(), err)
	}
	if options.Follow {
		s.followed = r.id
	}
	if r.hasEnded {
		s.drained, s.nextRun, s.isBetweenRuns = r.id, r.number+1, s.isBetweenRuns || seek.arrived || seek.skipped > 0
	}
	return nil
}

func (s *source) scan(lines *scanner, seek *seeker, follows bool) error {
	var (
		entries []entry
		held    time.Duration
	)
	flush := func() {
		if len(entries) > 0 {
			began := time.Now()
			s.emit(entries)
			entries, held = nil, held+time.Since(began)
		}
	}
	defer flush()
	for {
		if lines.mayBlock() {
			flush()
		}
		next, err := lines.next()
		if err != nil {
			return err
		}
		s.followed = ""
		// A kubelet whose reader is behind skips whole files, and does not say so. That looks like a pause in the log.
		if follows && held > rotationTime && next.at-s.position.at > int64(rotationTime) {
			return errRecheck
		}
		if !seek.isNew(next.at) {
			continue
		}
		if seek.overshot && !s.isBetweenRuns {
			entries = append(entries, entry{at: next.at, notice: gapNotice, position: position{at: next.at}})
		}
		seek.overshot, s.isBetweenRuns, s.position = false, false, s.position.after(next.at)
		if bytes.Contains(next.text, s.contains) {
			entries = append(entries, entry{at: next.at, text: next.String(), truncated: next.truncated, position: s.position})
		}
	}
}

// isOutage tells a request that got no answer, or only part of one, from a refusal.
func isOutage(err error) bool {
	_, isRefusal := errors.AsType[kubeletError](err)
	return !isRefusal && !apierrors.IsBadRequest(err) && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err)
}
