// Command berth deploys and inspects apps through a Berth server.
package main

import (
	"context"
	"os"

	"berth.dev/berth/cmd/berth/internal/cli"
)

func main() {
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(int(cli.Run(context.Background(), os.Args[1:], streams)))
}
