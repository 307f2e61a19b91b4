package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
)

// On each beat, all clients turn on one app and make a burst of calls. They race
// each other, and the reconciler has only a few writes to mirror, which saves CPU.
const (
	clients = 6
	beat    = 500 * time.Millisecond
	burst   = 10

	goodTag = "1"
	badTag  = "sim-never-ready"
)

// A deleted app takes no writes until the cluster confirms, so only some are ever deleted.
var (
	mortalApps = []string{"mortal-a", "mortal-b", "mortal-c"}
	apps       = append([]string{"lasting-a", "lasting-b", "lasting-c", "lasting-d"}, mortalApps...)
)

func (h *history) untilBeat() time.Duration { return beat - time.Since(h.start)%beat }

// user is one seeded client.
type user struct {
	*run
	id   int
	dice *rand.Rand
	keys int
	// server is the one that answered last.
	server int
	// done has the writes that were acknowledged.
	done []request
}

func (r *run) newUser(id int) *user {
	return &user{run: r, id: id, dice: rand.New(rand.NewPCG(r.seed, uint64(1+id))), server: id % replicas}
}

func (u *user) work(ctx context.Context) {
	for u.pause(u.history.untilBeat()) && ctx.Err() == nil {
		beats := uint64(time.Since(u.history.start) / beat)
		u.visit(ctx, apps[rand.New(rand.NewPCG(u.seed, 1000+beats)).IntN(len(apps))])
	}
}

func (u *user) visit(ctx context.Context, app string) {
	u.server = u.dice.IntN(replicas)
	var last call
	for range burst {
		last = u.perform(u.choose(app, last))
		if last.Reply != nil && last.Verb != get {
			u.done = append(u.done, last.request)
		}
		if written, server := last.Reply, u.server; written != nil && (last.Image != "" || last.Replicas != 0 || u.dice.IntN(50) == 0) {
			u.waits.Go(func() { u.follow(ctx, server, written) })
		}
		if ctx.Err() != nil || last.unknown() || last.Refusal == pb.Failure_BEING_DELETED || last.Reply.GetDeleteTime() != nil {
			return
		}
	}
	if len(u.done) > 0 && u.dice.IntN(2) == 0 {
		u.send(u.dice.IntN(replicas), u.done[u.dice.IntN(len(u.done))])
	}
}

// follow waits, on the servers in turn, until a rollout has an outcome.
func (r *run) follow(ctx context.Context, server int, written *pb.AppService) {
	for ; ctx.Err() == nil; server = 1 - server {
		if w := r.wait(ctx, server, written); w.Answer != nil && w.Answer.GetOutcome() != pb.WaitAppServiceResponse_TIMEOUT {
			return
		}
		r.pause(beat)
	}
}

// choose picks a request. What starts a rollout is rare, so that most rollouts can finish.
func (u *user) choose(app string, last call) request {
	switch roll := u.dice.IntN(1000); {
	case last.Refusal == pb.Failure_NOT_FOUND || roll < 5:
		return u.put(create, app, goodTag)
	case roll < 6:
		return u.put(apply, app, goodTag)
	case roll < 7:
		return u.rollOut(patch, app, badTag)
	case roll < 10:
		return u.rollOut(patch, app, goodTag)
	case roll < 12:
		q := u.write(patch, app)
		q.Replicas = 1 + u.dice.Int32N(2)
		return q
	case roll < 20 && slices.Contains(mortalApps, app):
		return u.write(remove, app)
	case roll < 130:
		return request{Client: u.id, Verb: get, App: app}
	case roll < 210:
		q := u.write(patch, app)
		q.Etag = last.Reply.GetEtag()
		return q
	default:
		return u.write(patch, app)
	}
}

func (u *user) write(v verb, app string) request {
	u.keys++
	return request{Client: u.id, Verb: v, App: app, Key: fmt.Sprintf("c%d-%d", u.id, u.keys)}
}

// rollOut uses an image that no other write does, so that pods can be traced to it.
func (u *user) rollOut(v verb, app, tag string) request {
	q := u.write(v, app)
	q.Image = "example.com/" + q.Key + ":" + tag
	return q
}

func (u *user) put(v verb, app, tag string) request {
	q := u.rollOut(v, app, tag)
	q.Replicas = 1
	return q
}

// perform tries the servers in turn, with one key, until one answers or the client
// gives up. Now and then it also races its own write on the other server.
func (u *user) perform(q request) (c call) {
	var twin sync.WaitGroup
	defer twin.Wait()
	if other := 1 - u.server; q.Verb != get && u.dice.IntN(40) == 0 {
		twin.Go(func() { u.send(other, q) })
	}
	for try := range 1 + u.dice.IntN(5) {
		u.pause(time.Duration(try) * 100 * time.Millisecond)
		if c = u.send(u.server, q); !c.unknown() {
			break
		}
		u.server = 1 - u.server
	}
	return c
}
