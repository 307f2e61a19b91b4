// Command withnode runs a command beside a cluster that has one real node, in a network
// namespace with no route out. Variables tell the command what is there: a kubeconfig,
// a registry, an empty database, and Traefik for Ingresses and HTTPRoutes.
//
// Run it from the root of the checkout. Everything stops when the command does. With
// no command, it only installs and builds what is missing, or says why it cannot.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"berth.dev/berth/internal/local/cluster"
	"berth.dev/berth/internal/local/internal/datadir"
	"berth.dev/berth/internal/local/internal/guest"
	"berth.dev/berth/internal/local/internal/install"
	"berth.dev/berth/internal/local/internal/kubebin"
	"berth.dev/berth/internal/local/postgres"
	"berth.dev/berth/internal/local/prometheus"
)

func main() {
	log.SetFlags(log.Ltime)
	dir := flag.String("dir", ".cache/guest", "the folder for data and logs; the logs stay until the next run")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *dir, flag.Args())
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// supplies is what must be fetched while there is still a network.
type supplies struct {
	image   guest.Image
	traefik string
	crds    [][]byte
}

func fetch(ctx context.Context) (s supplies, err error) {
	if s.image, err = guest.Ensure(ctx, slog.Default()); err != nil {
		return s, err
	}
	if s.traefik, err = install.Traefik(ctx); err != nil {
		return s, fmt.Errorf("get Traefik, or put it on PATH: %w", err)
	}
	if s.crds, err = cluster.GatewayCRDs(ctx); err != nil {
		return s, fmt.Errorf("read the Gateway API's CRDs: %w", err)
	}
	if _, err = prometheus.Ensure(ctx); err != nil {
		return s, err
	}
	if _, err = kubebin.Ensure(ctx, slog.Default()); err != nil {
		return s, err
	}
	return s, postgres.Ensure(ctx, slog.Default())
}

func run(ctx context.Context, path string, command []string) (err error) {
	also := func(cleanup func() error) { err = errors.Join(err, cleanup()) }
	supplies, err := fetch(ctx)
	if err != nil || len(command) == 0 {
		return err
	}
	if err := guest.Isolate(ctx); err != nil {
		return err
	}
	dir, err := datadir.Claim(path)
	if err != nil {
		return err
	}
	defer also(dir.Release)

	registry, err := guest.ServeRegistry(ctx, supplies.image)
	if err != nil {
		return err
	}
	defer also(registry.Close)

	// The node is new each time, so an earlier run's objects would be lies.
	if err := os.RemoveAll(dir.File("cluster")); err != nil {
		return err
	}
	kubernetes, err := cluster.Start(ctx, cluster.Config{Dir: dir.File("cluster"), Log: slog.Default(), CRDs: supplies.crds, ForRealNodes: guest.Host})
	if err != nil {
		return err
	}
	defer also(kubernetes.Stop)
	kubeconfig := dir.File("kubeconfig")
	if err := os.WriteFile(kubeconfig, kubernetes.Kubeconfig(), 0o600); err != nil {
		return err
	}

	database, err := postgres.Start(ctx, postgres.Config{Dir: dir.File("postgres"), Host: guest.Host})
	if err != nil {
		return err
	}
	defer also(database.Destroy)

	traefik, err := startTraefik(ctx, supplies.traefik, dir.Path, kubeconfig, kubernetes.RESTConfig())
	if err != nil {
		return err
	}
	defer also(traefik.Stop)

	slog.Info("Booting the guest, which takes a minute or two", "logs", dir.Path)
	node, err := guest.Boot(ctx, supplies.image, dir.Path, kubernetes)
	if err != nil {
		return err
	}
	defer also(node.Stop)
	slog.Info("The node is ready")

	return runBeside(ctx, command, []part{kubernetes, database, traefik, node}, []string{
		"KUBECONFIG=" + kubeconfig,
		"NODE_KUBECONFIG=" + kubeconfig,
		"NODE_ROUTED=true",
		"NODE_HOST=" + guest.Host,
		"NODE_REGISTRY=" + guest.Registry,
		"NODE_DATABASE_URL=" + database.URL("postgres"),
		"NODE_INGRESS=" + traefikName + "@" + traefikAddress,
		"NODE_GATEWAY=" + gatewayNamespace + "/" + traefikName + "@" + traefikAddress,
	})
}

// part is something that the command cannot do without.
type part interface {
	Done() <-chan struct{}
	Err() error
}

// runBeside runs the command, and interrupts it if one of the parts ends first.
func runBeside(ctx context.Context, command []string, parts []part, variables []string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for _, p := range parts {
		go func() {
			select {
			case <-p.Done():
				cancel(p.Err())
			case <-ctx.Done():
			}
		}()
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), variables...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// It need not tidy a cluster that is about to go, so it gets only a moment.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 3*time.Second
	if err := cmd.Run(); err != nil {
		return errors.Join(fmt.Errorf("%s: %w", filepath.Base(command[0]), err), context.Cause(ctx))
	}
	return nil
}
