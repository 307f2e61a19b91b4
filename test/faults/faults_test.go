// Package faults breaks a whole Berth while clients use it, and then checks what
// they saw. docs/reliability.md has the promises and the method.
package faults

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	soak = flag.Bool("soak", false, "run TestSoak, which takes minutes")
	seed = flag.Uint64("seed", 0, "the seed of the clients and the faults (default 1, and a random one for a soak)")
)

func TestNothingIsLostOrDoubledWhenThingsBreak(t *testing.T) {
	t.Parallel()
	r := startRun(t, cmp.Or(*seed, 1))
	r.round(shortStorm(r.dice), quota{operations: 400, writes: 200})
	r.conclude(2 * time.Second)
	if !t.Failed() {
		r.plantFaults()
		r.operator.conclude()
	}
}

func TestSoak(t *testing.T) {
	if !*soak {
		t.Skip("run it with make soak")
	}
	const rounds, operations = 10, 25_000
	r := startRun(t, cmp.Or(*seed, 1+rand.Uint64N(1_000_000)))
	for round := range rounds {
		share := (round + 1) * operations / rounds
		r.round(fullStorm(r.dice, round), quota{operations: share, writes: share / 2})
	}
	figures := r.conclude(15 * time.Second)
	assert.GreaterOrEqual(t, r.connections().byCursor, rounds, "reconnects by cursor")
	r.operator.loseReplies()
	r.operator.conclude()

	assert.GreaterOrEqual(t, figures.operations, operations, "operations")
	assert.GreaterOrEqual(t, 2*figures.writes, figures.operations, "half of the operations must be acknowledged writes")
	assert.GreaterOrEqual(t, figures.faults(), 250, "faults")
	for _, kind := range slices.Concat(lanes...) {
		assert.GreaterOrEqual(t, figures.struck[kind], 10, kind.String())
	}
	// Without these, some checks would have passed for lack of anything to check.
	require.NotZero(t, figures.unknown, "writes with no answer")
	require.NotZero(t, figures.replays, "replayed answers")
	require.NotZero(t, figures.recreated, "apps that were made again")
	require.Greater(t, len(r.history.snapshot().Proofs), 1, "rotations that were proved, besides the last")
	require.NotZero(t, figures.readyWaits, "waits that ended READY")
	require.NotContains(t, []int{r.team.promoted, r.team.aborted, r.team.lines}, 0, "canaries promoted, canaries aborted, lines followed")
}
