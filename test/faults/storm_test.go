package faults

import (
	"math/rand/v2"
	"slices"
	"time"
)

type (
	action string
	target string
)

const (
	kill      action = "kill"
	freeze    action = "freeze"
	restart   action = "restart"
	readOnly  action = "make read-only"
	cut       action = "cut"
	delay     action = "delay"
	blackHole action = "black-hole"

	aServer        target = "server"
	theLeader      target = "leader"
	thePostgres    target = "Postgres"
	theAPIServer   target = "API server"
	clientLink     target = "client-server link"
	databaseLink   target = "server-Postgres link"
	syncLink       target = "reconciler-server link"
	kubernetesLink target = "reconciler-API server link"
)

// kind is one way to break one part.
type kind struct {
	Action action
	Target target
}

func (k kind) String() string { return string(k.Action) + " " + string(k.Target) }

// lanes has every kind, by target. A lane's faults come one after another, and the lanes overlap.
var lanes = slices.Concat(
	lanesOf([]target{aServer, theLeader}, kill, freeze, restart),
	lanesOf([]target{thePostgres}, kill, freeze, restart, readOnly),
	lanesOf([]target{theAPIServer}, kill, freeze, restart),
	lanesOf([]target{clientLink, databaseLink, syncLink, kubernetesLink}, cut, delay, blackHole),
)

func lanesOf(targets []target, actions ...action) [][]kind {
	lanes := make([][]kind, len(targets))
	for i, target := range targets {
		for _, action := range actions {
			lanes[i] = append(lanes[i], kind{action, target})
		}
	}
	return lanes
}

// fault is a kind with every choice made, so that the seed alone decides a storm.
type fault struct {
	kind
	After, Lasts time.Duration
	// Replica is the server that is hit, or whose link is. A reconciler's link is always the leader's.
	Replica int
	// Latency is for a delay, and OneWay and Lose for a black hole.
	Latency      time.Duration
	OneWay, Lose bool
	// UntilDeposed keeps a leader frozen until the standby has taken over.
	UntilDeposed bool
}

// longFaults outlast a lease, a keepalive, a database timeout or the silence that
// makes apps UNKNOWN. Each storm of a soak has one.
var longFaults = []fault{
	{kind: kind{freeze, theLeader}, Lasts: 2 * time.Second, UntilDeposed: true},
	{kind: kind{blackHole, databaseLink}, Lasts: 12 * time.Second},
	{kind: kind{blackHole, kubernetesLink}, Lasts: 20 * time.Second},
	{kind: kind{freeze, aServer}, Lasts: 12 * time.Second},
	{kind: kind{freeze, theLeader}, Lasts: 2 * time.Second, UntilDeposed: true},
	{kind: kind{blackHole, syncLink}, Lasts: 35 * time.Second},
	{kind: kind{freeze, thePostgres}, Lasts: 12 * time.Second},
	{kind: kind{freeze, theLeader}, Lasts: 2 * time.Second, UntilDeposed: true},
	{kind: kind{freeze, theAPIServer}, Lasts: 12 * time.Second},
	{kind: kind{blackHole, clientLink}, Lasts: 22 * time.Second},
}

// fullStorm has one fault of every kind.
func fullStorm(dice *rand.Rand, round int) [][]fault {
	storm := plan(dice, 3*time.Second)
	long := longFaults[round%len(longFaults)]
	for _, lane := range storm {
		// Otherwise the cluster would be down throughout the other lanes, and mirror nothing.
		if t := lane[0].Target; round%2 == 1 && (t == theLeader || t == theAPIServer) {
			lane[0].After += 10 * time.Second
		}
		for i := range lane {
			if lane[i].kind == long.kind {
				lane[i].Lasts, lane[i].UntilDeposed = long.Lasts, long.UntilDeposed
			}
		}
	}
	return storm
}

// shortStorm leaves out the two slowest restarts.
func shortStorm(dice *rand.Rand) [][]fault {
	storm := plan(dice, time.Second)
	for i, lane := range storm {
		// A killed leader's lease then runs out while the rest recovers.
		if n := slices.IndexFunc(lane, func(f fault) bool { return f.kind == kind{kill, theLeader} }); n >= 0 {
			lane[n], lane[len(lane)-1] = lane[len(lane)-1], lane[n]
		}
		storm[i] = slices.DeleteFunc(lane, func(f fault) bool {
			return f.kind == kind{restart, theAPIServer} || f.kind == kind{restart, theLeader}
		})
	}
	return storm
}

// plan shuffles each lane. Its gaps and its faults last up to about span.
func plan(dice *rand.Rand, span time.Duration) [][]fault {
	upTo := func(most time.Duration) time.Duration { return time.Duration(dice.Int64N(int64(most))) }
	storm := make([][]fault, len(lanes))
	for i, lane := range lanes {
		for _, n := range dice.Perm(len(lane)) {
			f := fault{
				kind: lane[n], After: upTo(span), Lasts: 300*time.Millisecond + upTo(span), Replica: dice.IntN(replicas),
				Latency: 20*time.Millisecond + upTo(400*time.Millisecond), OneWay: dice.IntN(2) == 0, Lose: dice.IntN(2) == 0,
			}
			if f.Action == kill || f.Action == restart {
				f.Lasts /= 4 // Starting again takes its own time.
			}
			storm[i] = append(storm[i], f)
		}
	}
	return storm
}
