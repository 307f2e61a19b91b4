package logs

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func second(n int) int64 { return int64(1_800_000_000+n) * int64(time.Second) }

func stamped(n int, text string) string {
	return time.Unix(0, second(n)).UTC().Format(time.RFC3339Nano) + " " + text
}

// scanned returns what a source makes of a log, with "!" for a notice and "…" for a cut.
func scanned(s *source, log io.Reader) (texts []string, _ error) {
	s.emit = func(entries []entry) {
		for _, e := range entries {
			switch {
			case e.notice != "":
				e.text = "!"
			case e.truncated:
				e.text = fmt.Sprint(len(e.text), "…")
			}
			texts = append(texts, e.text)
		}
	}
	err := s.scan(newScanner(log), &seeker{to: s.position}, true)
	return texts, err
}

func TestWhatASourceMakesOfALog(t *testing.T) {
	three := stamped(1, "a\n") + stamped(2, "b\n") + stamped(3, "ab\n")
	for name, c := range map[string]struct {
		source source
		log    string
		want   []string
	}{
		"line ends":              {log: stamped(1, "\n") + stamped(2, "dos\r\n") + stamped(3, "last"), want: []string{"", "dos", "last"}},
		"binary":                 {log: stamped(1, "\x00\xff\xfe\x1b\n"), want: []string{"\x00\uFFFD\x1b"}},
		"the longest whole line": {log: stamped(1, strings.Repeat("x", maxLineBytes)+"\n"), want: []string{strings.Repeat("x", maxLineBytes)}},
		"one byte more":          {log: stamped(1, strings.Repeat("x", maxLineBytes+1)+"\n"), want: []string{"16384…"}},
		"a line of 10 MB":        {log: stamped(1, strings.Repeat("x", 10<<20)+"\n") + stamped(2, "next\n"), want: []string{"16384…", "next"}},
		"a filter":               {source: source{contains: []byte("a")}, log: three, want: []string{"a", "ab"}},
		"resumed":                {source: source{position: position{second(2), 1}}, log: three, want: []string{"ab"}},
		"resumed before a line":  {source: source{position: position{at: second(2)}}, log: three, want: []string{"b", "ab"}},
		"rotated meanwhile":      {source: source{position: position{second(0), 1}}, log: three, want: []string{"!", "a", "b", "ab"}},
		"the next run":           {source: source{position: position{second(0), 1}, isBetweenRuns: true}, log: three, want: []string{"a", "b", "ab"}},
		"a tail among equal times": {
			source: source{position: position{second(1), allOfThatTime}}, log: stamped(1, "x\n") + three, want: []string{"b", "ab"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := scanned(&c.source, strings.NewReader(c.log))
			require.ErrorIs(t, err, io.EOF)
			require.Equal(t, c.want, got)
		})
	}
}

func TestPartOfALineIsNotTakenForAllOfIt(t *testing.T) {
	broken, s := errors.New("broken"), new(source)
	got, err := scanned(s, io.MultiReader(strings.NewReader(stamped(1, "a\n")+stamped(2, "ha")), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
	require.Equal(t, []string{"a"}, got)
	require.Equal(t, position{second(1), 1}, s.position)
}

func TestAKubeletsComplaintIsNotTakenForALine(t *testing.T) {
	got, err := scanned(new(source), strings.NewReader("unable to retrieve container logs for containerd://1"))
	require.EqualError(t, err, "unable to retrieve container logs for containerd://1")
	require.False(t, isOutage(err))
	require.Empty(t, got)
}

func TestAPauseInALogIsCheckedOnlyIfItsReaderWasBehind(t *testing.T) {
	for held, want := range map[time.Duration]error{time.Second: io.EOF, time.Minute: errRecheck} {
		synctest.Test(t, func(t *testing.T) {
			s := &source{emit: func([]entry) { time.Sleep(held) }}
			log := io.MultiReader(strings.NewReader(stamped(1, "a\n")), strings.NewReader(stamped(30, "b\n")))
			require.ErrorIs(t, s.scan(newScanner(log), new(seeker), true), want)
		})
	}
}

func TestWhichRunsAreRead(t *testing.T) {
	ended := func(id string, code int32) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: id, ExitCode: code, FinishedAt: metav1.Unix(0, second(10))}}
	}
	running, waiting := corev1.ContainerState{Running: new(corev1.ContainerStateRunning)}, corev1.ContainerState{Waiting: new(corev1.ContainerStateWaiting)}
	restarted := corev1.ContainerStatus{ContainerID: "2", State: running, LastTerminationState: ended("1", 1)}
	ids := func(runs []run) (text string) {
		for _, r := range runs {
			text += r.id
		}
		return text
	}
	for name, c := range map[string]struct {
		source        source
		unread, crash string
	}{
		"not started":          {source{container: corev1.ContainerStatus{State: waiting}}, "", ""},
		"running":              {source{container: corev1.ContainerStatus{ContainerID: "1", State: running}}, "1", ""},
		"restarted":            {source{container: restarted}, "12", "1"},
		"the crash was read":   {source{container: restarted, drained: "1"}, "2", "1"},
		"the crash is long by": {source{container: restarted, position: position{second(60), 1}}, "2", "1"},
		"backing off":          {source{container: corev1.ContainerStatus{ContainerID: "1", State: waiting, LastTerminationState: ended("1", 1)}}, "1", "1"},
		"just crashed again":   {source{container: corev1.ContainerStatus{ContainerID: "2", State: ended("2", 1), LastTerminationState: ended("1", 1)}}, "12", "2"},
		"completed and read":   {source{container: corev1.ContainerStatus{ContainerID: "1", State: ended("1", 0)}, drained: "1"}, "", ""},
	} {
		require.Equal(t, c.unread, ids(c.source.unread()), name)
		require.Equal(t, c.crash, ids(crashOf(c.source.container)), name)
	}
}

func TestARunMovesOnlyWhenAnotherTakesItsPlace(t *testing.T) {
	first := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: "1"}}
	restarted := corev1.ContainerStatus{ContainerID: "2", State: corev1.ContainerState{Running: new(corev1.ContainerStateRunning)}, LastTerminationState: first}
	require.False(t, run{id: "1"}.hasMoved(corev1.ContainerStatus{ContainerID: "1", State: first}), "it has only ended")
	require.False(t, run{id: "1"}.hasMoved(corev1.ContainerStatus{LastTerminationState: first}), "the next has yet to start")
	require.True(t, run{id: "1"}.hasMoved(restarted))
	require.False(t, run{id: "1", isPrevious: true}.hasMoved(restarted))
	require.True(t, run{id: "0", isPrevious: true}.hasMoved(restarted))
}

func TestRunsThatANodeNoLongerHasAreToldOfOnce(t *testing.T) {
	last := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: "last"}}
	running, waiting := corev1.ContainerState{Running: new(corev1.ContainerStateRunning)}, corev1.ContainerState{Waiting: new(corev1.ContainerStateWaiting)}
	for name, c := range map[string]struct {
		state    corev1.ContainerState
		restarts int32
		notices  int
	}{
		"the next has crashed":           {waiting, 1, 0},
		"the one after that runs":        {running, 2, 0},
		"the one after that has crashed": {waiting, 2, 1},
		"many have passed":               {running, 9, 1},
	} {
		notices := 0
		s := source{nextRun: 1, emit: func([]entry) { notices++ }}
		oldest := runsOf(corev1.ContainerStatus{ContainerID: "present", RestartCount: c.restarts, State: c.state, LastTerminationState: last})[0]
		s.noteLostRuns(oldest)
		s.noteLostRuns(oldest)
		require.Equal(t, c.notices, notices, name)
	}
}
