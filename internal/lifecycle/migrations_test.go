package lifecycle_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/spec/migration"
)

func TestGoingBackCrossesWhatADeployHasRun(t *testing.T) {
	version := func(image, command, pin string) *pb.AppService {
		app := &pb.AppService{PinnedDigest: pin, Spec: &pb.AppServiceSpec{Image: image}}
		if command != "" {
			app.Spec.PreDeploy = &pb.PreDeploy{Command: []string{command}}
		}
		return app
	}
	for name, test := range map[string]struct {
		later   *pb.AppService
		crosses bool
	}{
		"the same":                    {version("shop:1", "migrate", "sha256:a"), false},
		"a restart":                   {version("shop:1", "migrate", ""), false},
		"another image, with none":    {version("shop:2", "", ""), false},
		"another image":               {version("shop:2", "migrate", ""), true},
		"another command":             {version("shop:1", "seed", "sha256:a"), true},
		"other bytes of the same tag": {version("shop:1", "migrate", "sha256:b"), true},
	} {
		earlier := version("shop:1", "migrate", "sha256:a")
		require.Equal(t, test.crosses, migration.Runs(earlier, test.later), name)

		earlier.Generation, earlier.Rollback = 3, &pb.Rollback{Revision: 1}
		require.NoError(t, lifecycle.NoteMigrations(earlier, func(n int32) (*lifecycle.Revision, error) {
			return &lifecycle.Revision{Revision: &pb.Revision{Revision: n, Spec: test.later.GetSpec()}, Snapshot: test.later}, nil
		}))
		require.Equal(t, map[bool][]int32{true: {2}}[test.crosses], earlier.GetRollback().GetCrossedMigrations(), name)
	}
}
