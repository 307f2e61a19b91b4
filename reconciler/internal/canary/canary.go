// Package canary has the rules of a canary: how large it is, when a step has passed, and when it has failed. It is pure.
package canary

import (
	"math"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

const defaultPauseSeconds = 60

// SettingsOf returns the steps and the checks that an app's new pods must pass. With no steps there is no canary.
func SettingsOf(app *berthv1.AppService) (settings berthv1.Canary) {
	rollout, control := ptr.Deref(app.Spec.Rollout, berthv1.Rollout{}), app.Spec.Control.Canary
	own, defaults := ptr.Deref(rollout.Canary, berthv1.Canary{}), ptr.Deref(control.Defaults, berthv1.Canary{})
	runsOneVersion := len(app.Spec.Storage) > 0 || rollout.Strategy == string(appsv1.RecreateDeploymentStrategyType)
	if control.Skip || runsOneVersion || !ptr.Deref(own.Enabled, true) {
		return settings
	}
	if settings.Steps = own.Steps; len(own.Steps) == 0 {
		settings.Steps = defaults.Steps
	}
	if settings.Checks = own.Checks; len(own.Checks) == 0 {
		settings.Checks = defaults.Checks
	}
	return settings
}

// Begin returns the status of a canary at the start of its first step.
func Begin(id string, settings berthv1.Canary) *berthv1.CanaryStatus {
	status := &berthv1.CanaryStatus{
		ID: id, State: berthv1.CanaryStarting, Step: 1, Steps: int32(len(settings.Steps)), TargetPercent: settings.Steps[0].Percent,
	}
	for _, check := range settings.Checks {
		status.Checks = append(status.Checks, berthv1.CanaryCheckStatus{Name: check.Name, Min: check.Min, Max: check.Max})
	}
	return status
}

// Pods returns how many a canary needs beside the stable ones, which all stay. It is never more than those.
func Pods(stable, percent int32, weighted bool) int32 {
	if weighted {
		return int32(math.Ceil(float64(stable) * float64(percent) / 100))
	}
	miss := func(pods int32) float64 { return math.Abs(share(pods, stable) - float64(percent)) }
	pods := min(stable, 1)
	if percent >= 50 {
		return stable
	}
	// The exact number lies between two whole ones.
	pods = max(pods, int32(float64(stable)*float64(percent)/float64(100-percent)))
	if pods < stable && miss(pods+1) < miss(pods) {
		pods++
	}
	return pods
}

// Share returns the percentage of the traffic that a canary's pods get from a Service which they share with the stable ones.
func Share(pods, stable int32) int32 { return int32(math.Round(share(pods, stable))) }

func share(pods, stable int32) float64 {
	return 100 * float64(pods) / max(float64(pods)+float64(stable), 1)
}

func pauseOf(step berthv1.CanaryStep) time.Duration {
	if step.Manual {
		return seconds(ptr.Deref(step.PauseSeconds, 0))
	}
	return seconds(ptr.Deref(step.PauseSeconds, defaultPauseSeconds))
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
