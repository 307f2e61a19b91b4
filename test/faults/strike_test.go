package faults

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"berth.dev/berth/test/harness"
)

// unleash returns once every fault has struck and healed.
func (r *run) unleash(storm [][]fault) {
	var group errgroup.Group
	for _, lane := range storm {
		group.Go(func() error {
			for _, f := range lane {
				if err := r.inflict(f); err != nil {
					return fmt.Errorf("%s: %w", f.kind, err)
				}
			}
			if lane[0].Target == theAPIServer {
				return r.cluster.RestartControllers(r.ctx)
			}
			return nil
		})
	}
	require.NoError(r.t, group.Wait())
}

func (r *run) inflict(f fault) (err error) {
	if f.Target == theLeader {
		// The gap counts from an election, so that the leader is at work when it is hit.
		if err := r.await(func() error { _, err := r.leader(); return err }); err != nil {
			return err
		}
	}
	r.pause(f.After)
	var heal func() error
	var began time.Time
	// There may be nothing to hit yet, such as no leader.
	if err := r.await(func() error {
		// Just after a beat, calls are in flight.
		if !r.pause(r.history.untilBeat() + f.After%(40*time.Millisecond)) {
			return r.ctx.Err()
		}
		began = time.Now()
		heal, err = r.strike(&f)
		return err
	}); err != nil {
		return err
	}
	if f.UntilDeposed {
		err = r.await(func() error { return requireLeads(r.reconcilers[1-f.Replica]) })
	}
	r.pause(f.Lasts)
	err = errors.Join(err, heal())
	r.history.update(func(h *record) { h.Faults = append(h.Faults, struck{f, began, time.Now()}) })
	return err
}

func (s *system) strike(f *fault) (heal func() error, err error) {
	switch f.Target {
	case aServer:
		return s.strikeServer(f.Action, f.Replica)
	case thePostgres:
		return s.strikePostgres(f.Action)
	case theAPIServer:
		return s.strikeAPIServer(f.Action)
	case theLeader:
		if f.Replica, err = s.leader(); err != nil {
			return nil, err
		}
		return strikeDaemon(f.Action, s.reconcilers[f.Replica])
	case syncLink, kubernetesLink:
		if leader, err := s.leader(); err == nil {
			f.Replica = leader
		}
	}
	switch l := s.links[f.Target][f.Replica]; f.Action {
	case cut:
		return l.cut(), nil
	case delay:
		return l.delay(f.Latency), nil
	default:
		return l.blackHole(f.OneWay, f.Lose), nil
	}
}

func strikeDaemon(a action, daemon *harness.Daemon) (heal func() error, err error) {
	if a == freeze {
		return infallible(daemon.Freeze())
	}
	return infallible(daemon.End(map[action]os.Signal{kill: syscall.SIGKILL, restart: syscall.SIGTERM}[a]))
}

func (s *system) strikeServer(a action, i int) (heal func() error, err error) {
	resume, err := strikeDaemon(a, s.servers[i])
	return func() error { return errors.Join(resume(), s.awaitServing(i)) }, err
}

func (s *system) strikePostgres(a action) (heal func() error, err error) {
	if a == freeze {
		return infallible(s.postgres.Freeze())
	}
	if a == readOnly {
		return s.makePostgresReadOnly()
	}
	address := s.postgres.URL(database)
	return func() error {
		// It refuses to start while a session of the old one is still exiting.
		if err := s.await(s.startPostgres); err != nil || s.postgres.URL(database) == address {
			return err
		}
		return errors.New("another program took its port")
	}, map[action]func() error{kill: s.postgres.Kill, restart: s.postgres.Stop}[a]()
}

// makePostgresReadOnly does what a failover does. Every connection ends, and those
// that are made before the fault has healed stay read-only for as long as they last.
func (s *system) makePostgresReadOnly() (heal func() error, err error) {
	conn, err := pgx.Connect(s.ctx, s.postgres.URL(database))
	if err != nil {
		return nil, err
	}
	heal = func() error {
		_, err := conn.Exec(s.ctx, `alter database `+database+` reset default_transaction_read_only`)
		return errors.Join(err, conn.Close(s.ctx))
	}
	if _, err = conn.Exec(s.ctx, `alter database `+database+` set default_transaction_read_only = on`); err == nil {
		_, err = conn.Exec(s.ctx, `select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'berth'`)
	}
	if err != nil {
		return nil, errors.Join(err, heal())
	}
	return heal, nil
}

func (s *system) strikeAPIServer(a action) (heal func() error, err error) {
	if a == freeze {
		return infallible(s.cluster.FreezeAPIServer())
	}
	return func() error { return s.cluster.StartAPIServer(s.ctx) },
		map[action]func() error{kill: s.cluster.KillAPIServer, restart: s.cluster.StopAPIServer}[a]()
}

func infallible(undo func(), err error) (func() error, error) {
	return func() error {
		undo()
		return nil
	}, err
}

// leader goes by the logs, since the Lease cannot be read while the API server is down.
func (s *system) leader() (int, error) {
	first, second := requireLeads(s.reconcilers[0]), requireLeads(s.reconcilers[1])
	switch {
	case (first == nil) == (second == nil):
		return 0, errors.New("there is not exactly one leader")
	case first == nil:
		return 0, nil
	default:
		return 1, nil
	}
}

func requireLeads(reconciler *harness.Daemon) error {
	if !strings.Contains(strings.ToLower(reconciler.Running().Output()), "successfully acquired lease") {
		return errors.New("the standby has not taken over")
	}
	return nil
}

func (s *system) awaitServing(i int) error {
	return s.await(func() error {
		if !served(s.servers[i].Running()) {
			return fmt.Errorf("server %d is not serving", i)
		}
		return nil
	})
}

func served(server *harness.Life) bool { return strings.Contains(server.Output(), `"msg":"serving"`) }
