package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"berth.dev/berth/internal/testkit"
)

// berth is "berth ARGS...", which must succeed.
func berth(ts *testscript.TestScript, negated bool, args []string) {
	exits(ts, negated, append([]string{"0", "berth"}, args...))
}

// exits is "exits CODE PROGRAM ARGS...".
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated {
		ts.Fatalf("name the code that is expected, with exits")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = failure.ExitCode(), nil
	}
	ts.Check(err)
	if fmt.Sprint(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// eventually is "eventually PATTERN PROGRAM ARGS...", which runs until its output matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	wanted, giveUp := regexp.MustCompile(args[0]), time.After(testkit.Patience)
	for ts.Exec(args[1], args[2:]...) != nil || !wanted.MatchString(ts.ReadFile("stdout")) {
		select {
		case <-giveUp:
			ts.Fatalf("the output never matched %s", wanted)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// capture is "capture VARIABLE PATTERN", which keeps the pattern's group from the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// resave is "resave FORM FILE COPY", which saves a file again as some program on Windows would.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.ReplaceAll(ts.ReadFile(args[1]), "\n", "\r\n")
	var err error
	switch args[0] {
	case "notepad":
		text, err = unicode.UTF8BOM.NewEncoder().String(text)
	case "powershell":
		text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	default:
		ts.Fatalf("resave has no form %q", args[0])
	}
	ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(args[2]), []byte(text), 0o600)))
}
