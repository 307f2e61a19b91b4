package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"

	"berth.dev/berth/internal/local/oci"
)

const (
	// Registry is the only one that the guest can pull from.
	Registry = Host + ":5000"

	sandboxImage = Registry + "/pause:1"
)

// ServeRegistry serves [Registry] from memory, with the image that holds each pod's sandbox open.
func ServeRegistry(ctx context.Context, image Image) (io.Closer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", Registry)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: registry.New(registry.Logger(log.New(io.Discard, "", 0)))}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	if err := pushSandbox(ctx, image); err != nil {
		return nil, errors.Join(fmt.Errorf("push %s: %w", sandboxImage, err), server.Close())
	}
	return server, nil
}

func pushSandbox(ctx context.Context, image Image) error {
	busybox, err := os.ReadFile(image.file("busybox"))
	if err != nil {
		return err
	}
	sandbox, err := oci.Program{Name: "busybox", Arch: "amd64", Content: busybox}.Image("/busybox", "sleep", "inf")
	if err != nil {
		return err
	}
	return crane.Push(sandbox, sandboxImage, crane.WithContext(ctx))
}
