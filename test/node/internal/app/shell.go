package main

import (
	"bufio"
	"context"
	"log"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"berth.dev/berth/internal/testkit/toyshell"
)

// runCommand is what "/app sh" and "/app hostname" do, as the image has no other program.
func runCommand(command []string) int {
	shell := &toyshell.Shell{Env: os.Environ(), Stdin: bufio.NewReader(os.Stdin), Out: os.Stdout, Err: os.Stderr}
	shell.Hostname, _ = os.Hostname() // The test notices an empty one.
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		shell.Size = func() (columns, rows int) {
			columns, rows, _ = term.GetSize(fd) // The test notices zeros.
			return columns, rows
		}
	}
	return shell.Run(context.Background(), command)
}

// count logs a numbered line each second, as every simulated container does.
func count(noisy bool) {
	if noisy {
		// A kubelet rotates a log at 10 MiB, which would take the line's beginning away.
		log.Print("real long line ", strings.Repeat("x", 2<<20))
		log.Print("real binary \x00\xff\xfe")
		log.Print("real escape \x1b[2J\x1b]0;title\a\r!")
	}
	for n := 1; ; n++ {
		time.Sleep(time.Second)
		log.Print("real line ", n)
	}
}
