package bench

import (
	"fmt"
	"net/http"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

const previewApps = 12

// measurePreviews forks an environment, and creates the same apps in an empty one, in turn. Neither
// side has a namespace yet, and so neither has the Secret that the other measures' app needs.
func (s *stack) measurePreviews() {
	app := testkit.App(s.bench, appJSON(0, 1))
	app.Spec.Env = nil
	source := s.addTeam("forked")
	s.service.server.Call(http.MethodPatch, "/v1/environments/"+source, `{"policy": {"previews": {"max": 100}}}`).Into(s.B, new(pb.Environment))
	s.deploy(source, previewApps, app)()
	for repeat := range 2 * s.waves {
		preview, plain := fmt.Sprint("pr-", repeat), fmt.Sprint("plain-", repeat)
		s.service.addEnvironment(plain)
		var forked, applied time.Duration
		inTurn(repeat, func() {
			s.plane.awaitRest()
			started := time.Now()
			_, err := pb.NewEnvironmentsClient(s.service.conn).ForkEnvironment(s.ctx, &pb.ForkEnvironmentRequest{Environment: source, EnvironmentId: preview})
			s.check(err)
			forked = s.watchReadiness(preview, previewApps)().Sub(started)
		}, func() {
			s.plane.awaitRest()
			applied = s.deploy(plain, previewApps, app)()
		})
		s.row("rollout/preview").Compare(forked.Seconds(), applied.Seconds())
	}
}
