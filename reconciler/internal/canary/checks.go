package canary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const (
	defaultWarmUpSeconds   = 60
	defaultIntervalSeconds = 15
	defaultFailureLimit    = 3
	keptSamples            = 30
)

// check is one check with what is known of it.
type check struct {
	spec berthv1.CanaryCheck
	*berthv1.CanaryCheckStatus
}

func checksOf(settings berthv1.Canary, status *berthv1.CanaryStatus) (checks []check) {
	for i := range status.Checks {
		if j := slices.IndexFunc(settings.Checks, func(c berthv1.CanaryCheck) bool { return c.Name == status.Checks[i].Name }); j >= 0 {
			checks = append(checks, check{settings.Checks[j], &status.Checks[i]})
		}
	}
	return checks
}

// Due returns the checks of an app's canary that it is time to ask Prometheus about.
func Due(app *berthv1.AppService, now time.Time) (due []berthv1.CanaryCheck) {
	status := app.Status.Canary
	if status == nil || !status.State.IsOnTrial() || status.TrafficTime == nil {
		return nil
	}
	for _, c := range checksOf(SettingsOf(app), status) {
		if now.Sub(status.TrafficTime.Time) >= c.warmUp() && now.Sub(c.lastTime()) >= seconds(cmp.Or(c.spec.IntervalSeconds, defaultIntervalSeconds)) {
			due = append(due, c.spec)
		}
	}
	return due
}

func (c check) warmUp() time.Duration {
	return seconds(ptr.Deref(c.spec.WarmUpSeconds, defaultWarmUpSeconds))
}

func (c check) lastTime() (zero time.Time) {
	if len(c.Samples) == 0 {
		return zero
	}
	return c.Samples[len(c.Samples)-1].Time.Time
}

// record takes a sample. Only a good one clears the count of bad ones, so that gaps in the data cannot hide a fault.
func (c check) record(answer snapshot.Answer, now time.Time) {
	// A ratio of two rates is NaN while there are no requests.
	values := slices.DeleteFunc(slices.Clone(answer.Values), math.IsNaN)
	c.Value, c.Error = nil, answer.Error
	switch {
	case answer.Error != "":
		c.Result = berthv1.CheckError
	case len(values) == 0:
		c.Result = berthv1.CheckNoData
	default:
		for i, value := range values {
			values[i] = min(max(value, -math.MaxFloat64), math.MaxFloat64) // JSON has no infinity.
		}
		c.Value = new(slices.MaxFunc(values, func(a, b float64) int { return cmp.Compare(c.excess(a), c.excess(b)) }))
		if c.Result, c.Failures = berthv1.CheckBad, c.Failures+1; c.excess(*c.Value) <= 0 {
			c.Result, c.Failures = berthv1.CheckGood, 0
		}
	}
	c.Samples = append(c.Samples[max(0, len(c.Samples)+1-keptSamples):], berthv1.CanarySample{Time: metav1.NewTime(now), Value: c.Value, Result: c.Result})
	if c.passes() {
		c.PassTime = new(metav1.NewTime(now))
	}
}

// excess is how far a value lies outside the bounds. It is negative inside them.
func (c check) excess(value float64) float64 {
	return max(ptr.Deref(c.spec.Min, math.Inf(-1))-value, value-ptr.Deref(c.spec.Max, math.Inf(1)))
}

// passes is never true of an error, whatever onNoData says.
func (c check) passes() bool {
	return c.Result == berthv1.CheckGood || c.Result == berthv1.CheckNoData && c.spec.OnNoData == "Pass"
}

func (c check) hasFailed() bool {
	return c.Failures >= cmp.Or(c.spec.FailureLimit, defaultFailureLimit)
}

// String says what is amiss with the last sample of a check that does not pass.
func (c check) String() string {
	switch {
	case c.Result == berthv1.CheckError:
		return fmt.Sprintf("Check %s has no answer: %s", c.Name, c.Error)
	case c.Value == nil:
		return fmt.Sprintf("Check %s has no data.", c.Name)
	case c.spec.Max != nil && *c.Value > *c.spec.Max:
		return fmt.Sprintf("Check %s is %.4g, above its max of %v.", c.Name, *c.Value, *c.spec.Max)
	default:
		return fmt.Sprintf("Check %s is %.4g, below its min of %v.", c.Name, *c.Value, ptr.Deref(c.spec.Min, 0))
	}
}
