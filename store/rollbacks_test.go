package store

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/testkit"
)

func TestAFailureThatComesDuringARollbackGetsItsOwn(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	c := connection(t, s, "local")
	fail := func(image string) {
		app := put(t, s, dev("web"), editing(func(app *pb.AppService) {
			app.Spec.Image, app.Spec.Rollout = image, &pb.Rollout{AutoRollback: new(true)}
		}))
		report(t, c, stateReport(app, pb.AppServiceStatus_FAILED))
	}
	fail("first")

	ctx, cancel := context.WithCancel(testkit.Context(t))
	defer cancel()
	var last int32
	s.UndoFailures(ctx, func(_ context.Context, failed lifecycle.Failure, basis Basis) (*pb.AppService, error) {
		switch first := last == 0; {
		case first:
			fail("second")
		case failed.Generation == 2:
			cancel()
		}
		last = failed.Generation
		return basis.App, nil
	})
	require.EqualValues(t, 2, last)
}
