// Package port chooses loopback ports for servers.
package port

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Host is the only address that local servers listen on.
const Host = "127.0.0.1"

// Outgoing connections get ports above this range, so they never take ours between runs.
const lowest, highest = 20000, 32767

const maxAttempts = 20

// Address returns the loopback address of a port.
func Address(port int) string { return net.JoinHostPort(Host, strconv.Itoa(port)) }

// Bind calls serve with a free port, preferring the one that the memo file
// remembers from last time. Someone else may take the port before the server
// does, so Bind tries another when serve's error says that it is in use.
func Bind(ctx context.Context, memo string, serve func(port int) error) error {
	var err error
	port := lastOrRandom(memo)
	for range maxAttempts {
		if err = probe(ctx, port); err == nil {
			err = serve(port)
		}
		if err == nil {
			return os.WriteFile(memo, []byte(strconv.Itoa(port)), 0o600)
		}
		if !inUse(err) {
			return err
		}
		port = random()
	}
	return fmt.Errorf("find a free port: %w", err)
}

func lastOrRandom(memo string) int {
	content, _ := os.ReadFile(memo) // absent on the first run
	if port, err := strconv.Atoi(strings.TrimSpace(string(content))); err == nil {
		return port
	}
	return random()
}

func random() int { return lowest + rand.IntN(highest-lowest+1) }

func probe(ctx context.Context, port int) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", Address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

// inUse goes by the text, because a child process reports the error only in its log.
func inUse(err error) bool {
	return strings.Contains(strings.ToLower(err.Error()), syscall.EADDRINUSE.Error())
}
