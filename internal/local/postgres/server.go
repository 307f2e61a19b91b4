// Package postgres runs a private Postgres server on loopback, for development and tests.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"berth.dev/berth/internal/local/internal/datadir"
	"berth.dev/berth/internal/local/internal/port"
	"berth.dev/berth/internal/local/internal/process"
)

// Config says where a server lives.
type Config struct {
	// Dir keeps the data, the password, the port and the log across runs.
	Dir string
	// Log receives progress in words for a person; nil is silent.
	Log *slog.Logger
	// Host is the IP address to listen at. It is loopback by default.
	Host string
	// Disposable skips every flush to disk, which is most of the time that a new database takes.
	// Nor does it vacuum, as it would keep visiting the database of every test that has ended.
	// The data then survives a crash of Postgres, but not one of the machine.
	Disposable bool
}

// Server is a running Postgres.
type Server struct {
	dir      *datadir.Dir
	account  account
	storage  storage
	programs installation
	password string
	host     string
	port     int
	durable  bool
	process  *process.Process
	stop     func() error
}

// Start returns a server that accepts connections, first installing Postgres
// and creating the data folder if need be. The context bounds only start-up.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	dir, err := datadir.Claim(cfg.Dir)
	if err != nil {
		return nil, fmt.Errorf("start Postgres: %w", err)
	}
	s := &Server{dir: dir, host: cmp.Or(cfg.Host, port.Host), durable: !cfg.Disposable}
	s.stop = sync.OnceValue(s.shutDown)
	if err := s.start(ctx, cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))); err != nil {
		return nil, errors.Join(fmt.Errorf("start Postgres: %w", err), s.Stop())
	}
	return s, nil
}

// Stop disconnects clients and shuts the server down, keeping its data.
// It is safe to call more than once.
func (s *Server) Stop() error { return s.stop() }

// Kill ends the server as a crash would. Start recovers its data from the write-ahead log.
func (s *Server) Kill() error { return errors.Join(s.process.Kill(), s.Stop()) }

// Freeze suspends the server and all its sessions, until thaw is called.
func (s *Server) Freeze() (thaw func(), err error) { return s.process.Freeze() }

// Destroy stops the server and removes Dir, along with any data kept outside it.
func (s *Server) Destroy() error {
	if err := s.Stop(); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(s.storage.path), os.RemoveAll(s.dir.Path))
}

// Done is closed once the server has exited, for whatever reason.
func (s *Server) Done() <-chan struct{} { return s.process.Done() }

// Err is nil until Done is closed. Then it says how the server ended, quoting its log.
func (s *Server) Err() error { return s.process.Err() }

func (s *Server) start(ctx context.Context, log *slog.Logger) (err error) {
	if s.account, err = serverAccount(); err != nil {
		return err
	}
	if s.storage, err = openStorage(ctx, log, s.dir, s.account); err != nil {
		return err
	}
	major, err := s.storage.majorVersion()
	if err != nil {
		return err
	}
	if s.programs, err = findOrInstall(ctx, log, s.account, major); err != nil {
		return err
	}
	password, err := s.dir.Keep("password", func() ([]byte, error) { return []byte(rand.Text()), nil })
	if err != nil {
		return err
	}
	s.password = string(password)

	if major == anyVersion {
		log.Info("Creating a Postgres data folder", "version", s.programs.major)
		if err := s.initdb(ctx); err != nil {
			return err
		}
	}
	if err := port.Bind(ctx, s.dir.File("port"), func(p int) error { return s.serve(ctx, p) }); err != nil {
		return err
	}
	log.Info("Postgres is ready", "address", s.address())
	return nil
}

func (s *Server) serve(ctx context.Context, listenPort int) (err error) {
	s.port = listenPort
	s.process, err = process.Start(s.command("postgres",
		"-D", s.storage.data(),
		"-h", s.host,
		"-p", strconv.Itoa(listenPort),
		"-c", "unix_socket_directories=",
		"-c", "max_connections=300",
		"-c", "fsync="+strconv.FormatBool(s.durable),
		"-c", "autovacuum="+strconv.FormatBool(s.durable),
	))
	if err != nil {
		return err
	}
	return s.process.Await(ctx, s.ready)
}

// ready asks the pid file, as pg_ctl does: whoever answers on the port might be another server.
func (s *Server) ready() bool {
	const pidLine, statusLine = 0, 7
	content, _ := os.ReadFile(filepath.Join(s.storage.data(), "postmaster.pid")) // absent at first
	lines := strings.Split(string(content), "\n")
	return len(lines) > statusLine &&
		lines[pidLine] == strconv.Itoa(s.process.PID()) &&
		strings.TrimSpace(lines[statusLine]) == "ready"
}

func (s *Server) command(program string, args ...string) process.Spec {
	return process.Spec{
		Name:       program,
		Dir:        s.dir.Path,
		Path:       s.programs.path(program),
		Args:       args,
		Env:        environment(),
		User:       s.account.credential,
		StopSignal: syscall.SIGINT, // SIGTERM would wait for clients to leave
	}
}

func (s *Server) shutDown() error {
	if s.process == nil {
		return s.dir.Release()
	}
	return errors.Join(s.process.Stop(), s.dir.Release())
}
