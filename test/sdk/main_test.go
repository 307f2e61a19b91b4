// Package sdk tests the Go SDK against what berth-dev runs. The tests share it, and take turns.
package sdk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/test/harness"
)

var dataDir, server string

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		log.New(os.Stderr, "", 0).Fatal(err)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if dataDir, err = os.MkdirTemp("", "berth-sdk"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(dataDir)
	// As root, Postgres runs as another user, who must reach the folder.
	if err := os.Chmod(dataDir, 0o755); err != nil {
		return 0, err
	}
	if err := harness.Build(filepath.Join(dataDir, "bin"), "../../cmd/berth-dev"); err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	greeting, stopped := make(addressFinder, 1), make(chan error, 1)
	dev := exec.CommandContext(ctx, filepath.Join(dataDir, "bin", "berth-dev"),
		"--data-dir", filepath.Join(dataDir, "data"), "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0")
	dev.Stdout, dev.Stderr = greeting, os.Stderr
	dev.Cancel = func() error { return dev.Process.Signal(os.Interrupt) }
	go func() { stopped <- dev.Run() }()
	select {
	case server = <-greeting:
	case err := <-stopped:
		return 0, fmt.Errorf("start Berth: %w", err)
	}
	code = m.Run()
	stop()
	if err := <-stopped; !errors.Is(err, context.Canceled) {
		return code, err
	}
	return code, nil
}

// addressFinder is a writer that passes on the gRPC address in berth-dev's output.
type addressFinder chan string

func (f addressFinder) Write(text []byte) (int, error) {
	if match := regexp.MustCompile(`gRPC +(\S+)`).FindSubmatch(text); match != nil {
		f <- string(match[1])
	}
	return len(text), nil
}

func dial(t *testing.T, config client.Config) *client.Client {
	berth, err := client.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = berth.Close() })
	return berth
}

// newEnvironment returns a client, and the id of an environment that is the test's own.
func newEnvironment(t *testing.T) (*client.Client, string) {
	berth, id := dial(t, client.Config{Server: server}), "t-"+strings.ToLower(rand.Text())
	_, err := berth.CreateEnvironment(t.Context(), &pb.CreateEnvironmentRequest{EnvironmentId: id, Environment: &pb.Environment{Cluster: "local"}})
	require.NoError(t, err)
	return berth, id
}

func applyRequest(environment, id, image string) *pb.ApplyAppServiceRequest {
	spec := &pb.AppServiceSpec{Image: image, Rollout: &pb.Rollout{MinReadySeconds: new(int32(0))}}
	return &pb.ApplyAppServiceRequest{Environment: environment, AppServiceId: id, AppService: &pb.AppService{Spec: spec}}
}

func database(t *testing.T) *pgx.Conn {
	url, err := os.ReadFile(filepath.Join(dataDir, "data", "database-url"))
	require.NoError(t, err)
	conn, err := pgx.Connect(t.Context(), strings.TrimSpace(string(url)))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}
