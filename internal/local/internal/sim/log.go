package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// logDelay keeps a line back until the status would show that its container had ended before it.
const logDelay = 200 * time.Millisecond

// transcript is the log of one run of a container. It follows from the pod's status, so nothing is kept.
type transcript struct {
	began time.Time
	// ended is zero while the container runs.
	ended time.Time
	// Between the opening and the closing lines, it has a numbered one for each period.
	opening, closing []string
	period           time.Duration
}

// transcriptOf returns the log of the run with an id, if that is the container's present or last one.
func (c container) transcriptOf(id string) (t transcript, ok bool) {
	running, ended := c.status.State.Running, c.status.State.Terminated
	if id != c.status.ContainerID || running == nil && ended == nil {
		running, ended = nil, c.status.LastTerminationState.Terminated
	}
	start := "starting up: this is a simulated container of " + c.spec.Image
	if command := slices.Concat(c.spec.Command, c.spec.Args); len(command) > 0 {
		start += fmt.Sprintf(", with the command %q", strings.Join(command, " "))
	}
	t = transcript{opening: []string{start}, period: time.Second}
	switch parseImage(c.spec.Image).tag {
	case "sim-flood":
		t.period = 10 * time.Microsecond
	case "sim-noisy":
		t.opening = append(t.opening, "simulated long line "+strings.Repeat("x", 10<<20), "simulated binary \x00\xff\xfe", "simulated escape \x1b[2J\x1b]0;title\a\r!")
	}
	switch {
	case running != nil:
		t.began = running.StartedAt.Time
	case ended == nil || ended.ContainerID != id:
		return t, false
	case ended.Reason == "StartError":
		t = transcript{began: ended.FinishedAt.Time, ended: ended.FinishedAt.Time, period: time.Second}
	default:
		t.began, t.ended, t.closing = ended.StartedAt.Time, ended.FinishedAt.Time, c.lastWords(ended)
	}
	return t, true
}

func (c container) lastWords(ended *corev1.ContainerStateTerminated) []string {
	output := ended.Message
	if death := c.program().death; death.code == ended.ExitCode {
		output = cmp.Or(output, death.output)
	}
	return strings.FieldsFunc(strings.TrimPrefix(output, "starting up\n"), func(r rune) bool { return r == '\n' })
}

func (t transcript) numbered(now time.Time) int {
	if t.ended.IsZero() {
		return max(0, int(now.Add(-logDelay).Sub(t.began)/t.period))
	}
	return int(t.ended.Sub(t.began) / t.period)
}

func (t transcript) length(now time.Time) int {
	return len(t.opening) + t.numbered(now) + len(t.closing)
}

// line spaces the first and the last lines so that a run's are later than those of one that ended in the same second.
func (t transcript) line(i int) (time.Time, string) {
	n := i - len(t.opening) + 1
	switch {
	case n < 1:
		return t.began.Add(time.Microsecond + time.Duration(i)), t.opening[i]
	case t.ended.IsZero() || n <= t.numbered(t.ended):
		return t.began.Add(time.Duration(n) * t.period), "simulated line " + strconv.Itoa(n)
	}
	n -= t.numbered(t.ended)
	at := t.ended.Add(time.Duration(n))
	if t.ended.Equal(t.began) {
		at = at.Add(2 * time.Microsecond)
	}
	return at, t.closing[n-1]
}

// first returns the index of the first line that a request asks for.
func (t transcript) first(r *http.Request, now time.Time) (first int) {
	if tail, err := strconv.Atoi(r.FormValue("tailLines")); err == nil {
		first = max(0, t.length(now)-tail)
	}
	since, _ := time.Parse(time.RFC3339, r.FormValue("sinceTime")) // Without one it is zero.
	if age, err := strconv.Atoi(r.FormValue("sinceSeconds")); err == nil {
		since = now.Add(-time.Duration(age) * time.Second)
	}
	return max(first, sort.Search(t.length(now), func(i int) bool {
		at, _ := t.line(i)
		return !at.Before(since)
	}))
}

// logs answers as a kubelet does, which flushes each line by itself.
func (e endpoint) logs(w http.ResponseWriter, r *http.Request) {
	c, err := e.find(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	id := c.status.ContainerID
	if r.FormValue("previous") == "true" {
		id = cmp.Or(c.status.LastTerminationState.Terminated, new(corev1.ContainerStateTerminated)).ContainerID
	}
	t, ok := c.transcriptOf(id)
	if !ok {
		http.Error(w, fmt.Sprintf("container %q in pod %q has no such run yet", c.spec.Name, c.pod.Name), http.StatusBadRequest)
		return
	}
	controller, stamps := http.NewResponseController(w), r.FormValue("timestamps") == "true"
	for next := t.first(r, time.Now()); ok && controller.Flush() == nil; {
		for end := t.length(time.Now()); next < end && r.Context().Err() == nil; next++ {
			at, text := t.line(next)
			if stamps {
				text = at.UTC().Format("2006-01-02T15:04:05.000000000Z ") + text
			}
			fmt.Fprintln(w, text)
			_ = controller.Flush() // The context ends too.
		}
		if r.FormValue("follow") != "true" || !t.ended.IsZero() || r.Context().Err() != nil {
			return
		}
		time.Sleep(pollInterval)
		if c, err = e.find(r); err != nil {
			return
		}
		t, ok = c.transcriptOf(id)
	}
}
