// Package toyshell is a shell with a few commands built in. Simulated containers have it, and so
// do the test images for real nodes, so that the same session can be tried on both.
package toyshell

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"
)

const commands = "cat, echo, env, exit, false, hostname, sh, sleep, stty size and true"

// Shell is what commands run in.
type Shell struct {
	Hostname string
	Env      []string
	Stdin    *bufio.Reader
	Out, Err io.Writer
	// Size is nil without a terminal.
	Size func() (columns, rows int)
}

// Run runs one command, and returns its exit code.
func (s *Shell) Run(ctx context.Context, command []string) int {
	switch name, args := path.Base(command[0]), command[1:]; {
	case name == "sh" || name == "bash":
		return s.interpret(ctx, args)
	case name == "app" && len(args) > 0: // The test images have only this program, which does the work of the others.
		return s.Run(ctx, args)
	case name == "cat" && len(args) == 0:
		_, _ = io.Copy(s.Out, s.Stdin) // It ends when either side does.
	case name == "echo":
		fmt.Fprintln(s.Out, strings.Join(args, " "))
	case name == "env":
		fmt.Fprintln(s.Out, strings.Join(s.Env, "\n"))
	case name == "hostname":
		fmt.Fprintln(s.Out, s.Hostname)
	case name == "sleep":
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(number(args)) * time.Second):
		}
	case name == "stty" && s.Size != nil:
		columns, rows := s.Size()
		fmt.Fprintln(s.Out, rows, columns)
	case name == "stty":
		fmt.Fprintln(s.Err, "stty: standard input is not a terminal")
		return 1
	case name == "false":
		return 1
	case name != "true":
		fmt.Fprintf(s.Err, "%s: not found; this simulated shell has only %s\n", name, commands)
		return 127
	}
	return 0
}

// interpret runs the script of -c, or else the lines of the input.
func (s *Shell) interpret(ctx context.Context, args []string) (code int) {
	script, prompts := s.Stdin, s.Size != nil
	if len(args) > 1 && args[0] == "-c" {
		script, prompts = bufio.NewReader(strings.NewReader(args[1])), false
	}
	for err := error(nil); err == nil && ctx.Err() == nil; {
		if prompts {
			fmt.Fprint(s.Out, "$ ")
		}
		var line string
		line, err = script.ReadString('\n')
		for statement := range strings.SplitSeq(line, ";") {
			switch words := strings.Fields(statement); {
			case len(words) == 0:
			case words[0] != "exit":
				code = s.Run(ctx, words)
			case len(words) > 1:
				return number(words[1:])
			default:
				return code
			}
		}
	}
	return code
}

// number is 0 unless there is one argument from 0 to 255.
func number(args []string) int {
	n, _ := strconv.ParseUint(strings.Join(args, " "), 10, 8)
	return int(n)
}
