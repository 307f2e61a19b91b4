package bench

import (
	"context"
	"crypto/rand"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
)

// measureRotation replaces the pods of the same apps in two ways. A rotation lasts until
// its proof, which waits for the last old pod, so a restart is timed until then too.
func measureRotation(b *bench) {
	const environment = "rotated"
	s := b.startStack()
	api := s.service.server.API
	s.service.addEnvironment(environment)
	set := func() *pb.Secret {
		secret, err := api.ApplySecret(s.ctx, &pb.ApplySecretRequest{Environment: environment, SecretId: "db", Secret: &pb.Secret{Data: map[string]string{"url": rand.Text()}}})
		s.check(err)
		return secret
	}
	awaitReady := func() {
		s.each(s.secretUsers, func(ctx context.Context, i int) error {
			app, err := api.GetAppService(ctx, &pb.GetAppServiceRequest{Environment: environment, AppServiceId: appID(i)})
			if err == nil {
				_, err = api.WaitReady(ctx, app)
			}
			return err
		})
	}
	rotate := func() {
		secret := set()
		awaitReady()
		_, err := api.WaitRotated(s.ctx, secret)
		s.check(err)
	}
	restart := func() {
		s.each(s.secretUsers, func(ctx context.Context, i int) error {
			_, err := api.RestartAppService(ctx, &pb.RestartAppServiceRequest{Environment: environment, AppServiceId: appID(i)})
			return err
		})
		awaitReady()
		s.await("the old pods to go", 100*time.Millisecond, func() bool {
			pods, err := s.plane.kube.CoreV1().Pods(environment).List(s.ctx, metav1.ListOptions{})
			s.check(err)
			return len(pods.Items) == s.secretUsers
		})
	}
	timed := func(took *time.Duration, replacePods func()) func() {
		return func() {
			s.plane.awaitRest()
			started := time.Now()
			replacePods()
			*took = time.Since(started)
		}
	}

	set()
	s.deploy(environment, s.secretUsers, s.app(1))()
	for repeat := range s.waves {
		var rotating, restarting time.Duration
		inTurn(repeat, timed(&rotating, rotate), timed(&restarting, restart))
		s.row("secrets/rotate").Compare(rotating.Seconds(), restarting.Seconds())
	}
}
