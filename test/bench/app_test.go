package bench

import (
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

const teams = 20

// appJSON is the small web service that every measure writes.
func appJSON(team, replicas int) string {
	return fmt.Sprintf(`{"labels": {"team": "team-%d"}, "spec": {
		"image": "nginx:1.27", "replicas": %d, "rollout": {"minReadySeconds": 0},
		"ports": [{"name": "http", "containerPort": 80}],
		"env": [{"name": "DB", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}}],
		"resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
		"readinessProbe": {"httpGet": {"path": "/", "port": "http"}}}}`, team, replicas)
}

func (b *bench) app(replicas int) *pb.AppService { return testkit.App(b, appJSON(0, replicas)) }

func appID(i int) string { return fmt.Sprint("app-", i) }

// environmentOf deals apps out to the environments.
func (s scale) environmentOf(i int) string { return fmt.Sprint("env-", i%s.environments) }

// teamOf gives every environment apps of every team.
func (s scale) teamOf(i int) int { return i / s.environments % teams }
