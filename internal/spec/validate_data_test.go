package spec_test

import "testing"

func TestStorageServesOnePod(t *testing.T) {
	const disk = `"storage": [{"name": "data", "size": "1Gi"}], `
	checkSpecs(t, map[string]string{
		disk + `"replicas": 1, "rollout": {"strategy": "Recreate"}`: "",
		disk + `"replicas": 2`:                      "spec.replicas",
		disk + `"autoscaling": {"maxReplicas": 1}`:  "spec.autoscaling",
		disk + `"rollout": {"maxSurge": 1}`:         "spec.rollout",
		`"storage": [{"name": "data", "size": 10}]`: "spec.storage[0].size",
	})
}

func TestAutoscaling(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"autoscaling": {"maxReplicas": 1}`:                   "",
		`"autoscaling": {"minReplicas": 3, "maxReplicas": 2}`: "spec.autoscaling.minReplicas",
		`"autoscaling": {"maxReplicas": 2}, "replicas": 2`:    "spec",
	})
}

func TestJobs(t *testing.T) {
	job := func(fields string) string { return `"jobs": [{"name": "a", "args": ["a"], ` + fields + `}]` }
	daily := job(`"schedule": "@daily"`)
	checkSpecs(t, map[string]string{
		job(`"schedule": "0 3 * * mon", "timeZone": "Europe/Paris"`):         "",
		job(`"schedule": "0 0 3 * * *"`):                                     "spec.jobs[0].schedule",
		job(`"schedule": "TZ=UTC"`):                                          "spec.jobs[0].schedule",
		job(`"schedule": "@daily", "timeZone": "Local"`):                     "spec.jobs[0].timeZone",
		`"jobs": [{"name": "a", "schedule": "@daily"}]`:                      "spec.jobs[0].command",
		`"podLabels": {"job-name": "a"}`:                                     "",
		daily + `, "podLabels": {"job-name": "a"}`:                           `spec.podLabels["job-name"]`,
		daily + `, "podLabels": {"batch.kubernetes.io/controller-uid": "a"}`: `spec.podLabels["batch.kubernetes.io/controller-uid"]`,
	})
}
