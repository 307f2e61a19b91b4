// Package test runs the provider under real OpenTofu, against berth-dev. It installs
// the provider as users do, from an archive. Run it with make test-terraform.
package test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"berth.dev/berth/client"
)

// What the tests share.
var (
	// home is the home folder of a user who has installed the provider.
	home   string
	server string
	api    *client.Client
)

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		log.New(os.Stderr, "", 0).Fatal(err)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	archives := os.Getenv("BERTH_TEST_PROVIDER")
	if archives == "" {
		return 0, errors.New("run these tests with make test-terraform, which builds what they need")
	}
	if home, err = os.MkdirTemp("", "berth-terraform"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(home)
	// As root, Postgres runs as another user, who must reach its folder.
	if err := errors.Join(os.Chmod(home, 0o755), os.CopyFS(filepath.Join(home, ".terraform.d/plugins/berth.dev/berth/berth"), os.DirFS(archives))); err != nil {
		return 0, err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	address, stopped := make(chan string, 1), make(chan error, 1)
	dev := exec.CommandContext(ctx, os.Getenv("BERTH_TEST_DEV"), "--data-dir", filepath.Join(home, "data"), "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0")
	dev.Stdout, dev.Stderr = greeting(address), os.Stderr
	dev.Cancel = func() error { return dev.Process.Signal(os.Interrupt) }
	go func() { stopped <- dev.Run() }()
	select {
	case err := <-stopped:
		return 0, fmt.Errorf("start Berth: %w", err)
	case server = <-address:
	}
	defer func() { stop(); <-stopped }() //nolint:errcheck // It only says that it was stopped.
	if api, err = client.New(client.Config{Server: server}); err != nil {
		return 0, err
	}
	defer api.Close()
	return m.Run(), nil
}

// greeting is a writer that passes on the gRPC address that berth-dev prints.
type greeting chan<- string

func (g greeting) Write(text []byte) (int, error) {
	if match := regexp.MustCompile(`gRPC +(\S+)`).FindSubmatch(text); match != nil {
		g <- string(match[1])
	}
	return len(text), nil
}
