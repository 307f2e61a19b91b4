// Package specgen makes random apps for property tests.
//
// It fills the proto's fields with good and borderline values, then removes
// whatever validation blames until nothing is. It knows no rule itself, so a bad
// value that validation misses stays in, for the test to trip over.
package specgen

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

const seedVariable = "BERTH_TEST_SEED"

// Generator makes the same apps in the same order for the same seed.
type Generator struct {
	tb   testing.TB
	rand *rand.Rand
	// oddness is the chance that a value is borderline.
	oddness float64
	donors  []*pb.AppService
}

// New returns a generator with the seed in BERTH_TEST_SEED, or else a fixed one.
// It logs the seed if the test fails.
func New(tb testing.TB) *Generator {
	tb.Helper()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv(seedVariable), "1"), 10, 64)
	require.NoError(tb, err, seedVariable)
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("repeat with %s=%d", seedVariable, seed)
		}
	})
	return &Generator{tb: tb, rand: rand.New(rand.NewPCG(seed, 0)), oddness: 0.25}
}

// NewRunnable is [New] without the borderline values. Its apps become ready on the
// simulated nodes, given the objects that [Config] and its neighbours name, unless
// they have dependencies or clash with each other.
func NewRunnable(tb testing.TB) *Generator {
	tb.Helper()
	g := New(tb)
	g.oddness = 0
	return g
}

// App returns an app of the environment "dev" that the API accepts.
func (g *Generator) App() *pb.AppService {
	g.tb.Helper()
	for range 100 {
		if app := g.repair(g.draft()); app != nil {
			return app
		}
	}
	require.FailNow(g.tb, "validation leaves nothing of any draft")
	return nil
}

func (g *Generator) draft() object {
	// Sparse apps test the defaults, and dense ones how fields get along.
	density := pick(g, []float64{0.1, 0.3, 0.5, 0.7})
	fields := new(pb.AppService).ProtoReflect().Descriptor().Fields()
	app := object{"name": "environments/dev/appServices/" + g.draw(ids).(string)}
	for _, name := range []string{"labels", "annotations", "spec"} {
		app[name] = g.field(fields.ByJSONName(name), density)
	}
	return app
}

// repair removes faults until there is none. It returns nil if nothing is left.
func (g *Generator) repair(draft object) *pb.AppService {
	for {
		data, err := json.Marshal(draft)
		require.NoError(g.tb, err)
		app := testkit.App(g.tb, string(data))
		if rollout := app.GetSpec().GetRollout(); rollout != nil && g.oddness == 0 {
			rollout.Canary = nil // Its steps would wait for time, for people and for metrics.
		}
		if err = Check(app); err == nil {
			return app
		}
		violations, ok := errors.AsType[spec.Violations](err)
		require.True(g.tb, ok, "validation fails without naming a field: %v", err)
		if draft, ok = without(draft, "", violations).(object); !ok {
			return nil
		}
	}
}

// Check returns what the API has against an app, whatever its environment.
func Check(app *pb.AppService) error {
	if err := spec.Validate(app); err != nil {
		return err
	}
	return spec.CheckID(names.ID(app.GetName()), app.GetSpec())
}
