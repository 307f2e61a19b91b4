package retry

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

var (
	web         = types.NamespacedName{Namespace: "dev", Name: "web"}
	services    = schema.GroupResource{Resource: "services"}
	errDown     = apierrors.NewServiceUnavailable("hunter2")
	errConflict = apierrors.NewConflict(services, "web", errors.New("it has changed"))
	errInvalid  = apierrors.NewBadRequest("no such port")
	errDenied   = apierrors.NewBadRequest(`admission webhook "rules" denied the request`)
)

// subject is a tracker on a fake clock, and what it has logged.
type subject struct {
	*Tracker
	t   *testing.T
	log bytes.Buffer
}

func test(t *testing.T, run func(*testing.T, *subject)) {
	synctest.Test(t, func(t *testing.T) {
		s := &subject{t: t}
		s.Tracker = NewTracker(t.Name(), slog.New(slog.NewTextHandler(&s.log, nil)))
		defer s.Forget(web)
		run(t, s)
	})
}

// pass ends one with err, and waits until the next is due.
func (s *subject) pass(version string, err error) (stalled bool, delay time.Duration) {
	attempt := s.Begin(web, version)
	stalled = attempt.Stall(err) != nil
	delay = attempt.End(s.t.Context(), err, 0).RequeueAfter
	time.Sleep(delay)
	return stalled, delay
}

func valueOf(t *testing.T, gauge prometheus.Gauge) float64 {
	var sample dto.Metric
	require.NoError(t, gauge.Write(&sample))
	return sample.GetGauge().GetValue()
}

func TestEachErrorHasItsClass(t *testing.T) {
	for _, c := range []struct {
		err  error
		want Class
	}{
		{errConflict, Conflict},
		{apierrors.NewAlreadyExists(services, "web"), Conflict},
		{errDown, Transient},
		{errors.New("connection refused"), Transient},
		{apierrors.NewForbidden(services, "web", errors.New(`User "berth" cannot create`)), Transient},
		{apierrors.NewForbidden(services, "web", errors.New("exceeded quota: small")), Refused},
		{errDenied, Refused},
		{errInvalid, Invalid},
	} {
		require.Equal(t, c.want, Classify(fmt.Errorf("write: %w", c.err)), "%v", c.err)
	}
}

func TestTheTenthFailureStallsAndRetriesSlowDownToFiveMinutes(t *testing.T) {
	test(t, func(t *testing.T, s *subject) {
		var last time.Duration
		slowest := map[time.Duration]bool{}
		for failures := 1; failures <= 80; failures++ {
			stalled, delay := s.pass("1", errDown)
			require.Equal(t, failures >= 10, stalled)
			require.Equal(t, stalled, valueOf(t, stalledApps.gauge) == 1)
			if failures <= 12 {
				require.Greater(t, delay, last)
			} else {
				require.InDelta(t, 3.75, delay.Minutes(), 1.25)
				slowest[delay] = true
			}
			last = delay
		}
		require.Greater(t, len(slowest), 50, "no jitter")
		require.Contains(t, s.log.String(), "app=dev/web")
		require.NotContains(t, s.log.String(), "hunter2")

		s.pass("1", nil)
		require.Zero(t, valueOf(t, stalledApps.gauge))
		stalled, _ := s.pass("1", errDown)
		require.False(t, stalled)
	})
}

func TestAStallOutlastsARestartButNotAChange(t *testing.T) {
	test(t, func(t *testing.T, s *subject) {
		attempt := s.Begin(web, "1")
		attempt.AssumeStalled()
		require.NotNil(t, attempt.Stall(errDown))
		attempt.End(t.Context(), errDown, 0)
		require.EqualValues(t, 1, valueOf(t, stalledApps.gauge))

		stalled, delay := s.pass("2", errDown)
		require.False(t, stalled)
		require.LessOrEqual(t, delay, afterFailure.first)
		require.Zero(t, valueOf(t, stalledApps.gauge))
	})
}

func TestAnAppThatHasStalledInTwoControllersCountsOnce(t *testing.T) {
	trackers := []*Tracker{NewTracker("one", slog.New(slog.DiscardHandler)), NewTracker("two", slog.New(slog.DiscardHandler))}
	for _, tracker := range trackers {
		attempt := tracker.Begin(web, "1")
		attempt.AssumeStalled()
		attempt.End(t.Context(), errDown, 0)
	}
	for _, tracker := range trackers {
		require.EqualValues(t, 1, valueOf(t, stalledApps.gauge))
		tracker.Forget(web)
	}
	require.Zero(t, valueOf(t, stalledApps.gauge))
}

func TestABurstOfEventsDoesNotStall(t *testing.T) {
	test(t, func(t *testing.T, s *subject) {
		for range 100 {
			attempt := s.Begin(web, "1")
			require.Nil(t, attempt.Stall(errDown))
			require.Positive(t, attempt.End(t.Context(), errDown, 0).RequeueAfter)
		}
		require.Equal(t, 1, strings.Count(s.log.String(), "\n"))
	})
}

func TestConflictsAndRefusalsAreRetriedAndNeverStall(t *testing.T) {
	test(t, func(t *testing.T, s *subject) {
		for _, err := range []error{errConflict, errDenied} {
			require.Empty(t, s.log.String(), "a conflict is not worth a line")
			for range 20 {
				stalled, delay := s.pass("1", err)
				require.False(t, stalled)
				require.Positive(t, delay)
			}
		}
		stalled, _ := s.pass("1", errDown)
		require.False(t, stalled)
	})
}

func TestAnInvalidSpecIsLoggedOnceAndNotRetried(t *testing.T) {
	test(t, func(t *testing.T, s *subject) {
		for range 20 {
			stalled, delay := s.pass("1", errInvalid)
			require.False(t, stalled)
			require.Zero(t, delay)
			time.Sleep(time.Hour)
		}
		require.Equal(t, 1, strings.Count(s.log.String(), "\n"))
	})
}

func TestAPanicIsOneAppsFailure(t *testing.T) {
	test(t, func(t *testing.T, s *subject) {
		err := Guard(func() error { panic("oops") })
		for range 9 {
			s.pass("1", err)
		}
		require.Contains(t, s.Begin(web, "1").Stall(err).Message, "oops")
		require.Contains(t, s.log.String(), "retry_test.go")
		require.Nil(t, s.Begin(types.NamespacedName{Namespace: "dev", Name: "other"}, "1").Stall(err))
	})
}
