// Command fetch installs Kubernetes' programs if this machine lacks them. The
// tests would do so too, but a build from source outlasts their time limits.
package main

import (
	"context"
	"log"
	"log/slog"

	"berth.dev/berth/internal/local/internal/kubebin"
)

func main() {
	if _, err := kubebin.Ensure(context.Background(), slog.Default()); err != nil {
		log.Fatal(err)
	}
}
