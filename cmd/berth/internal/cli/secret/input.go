package secret

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/internal/spec"
)

// readFile reads a file, or standard input for "-". It stops where no request could carry any more.
func readFile(s *session.Session, path string) ([]byte, error) {
	source := s.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, exit.With(exit.Usage, err)
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, spec.MaxRequestBytes+1))
	if len(data) > spec.MaxRequestBytes {
		return nil, exit.Usagef("%s is too large; a secret may have 256 KiB", describePath(path))
	}
	if err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	return data, nil
}

func describePath(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// readValue reads one value. With no path, or "-", it asks a person with a prompt.
func readValue(s *session.Session, path, prompt string, raw bool) (value []byte, err error) {
	if path = cmp.Or(path, "-"); path == "-" && s.HasKeyboard() {
		value, err = s.AskHidden(prompt)
	} else {
		value, err = readFile(s, path)
	}
	if err != nil || raw {
		return value, err
	}
	if value = bareLine(value); len(value) == 0 {
		return nil, exit.Usagef("the value from %s is empty; is it a variable that is not set?", describePath(path))
	}
	return value, nil
}

// bareLine drops what echo and editors put around a single line of text. Anything else stays as it is.
func bareLine(value []byte) []byte {
	line := bytes.TrimSuffix(bytes.TrimSuffix(bytes.TrimPrefix(value, []byte("\ufeff")), []byte("\n")), []byte("\r"))
	if !utf8.Valid(line) || bytes.ContainsAny(line, "\n\x00") {
		return value
	}
	return line
}

func readEnvFile(s *session.Session, path string) (map[string]string, error) {
	data, err := readFile(s, path)
	if err != nil {
		return nil, err
	}
	values, err := parseEnv(data)
	if err != nil {
		return nil, exit.Usagef("%s: %w", describePath(path), err)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(values[key], "${") {
			s.Print.Warnf("the value of %s has ${ in it, which is kept as it is written; variables are not expanded", key)
		}
	}
	return values, nil
}

// The library would take the $ in a password for a variable and drop what follows, lose an escaped
// quote or backslash at the end of a value, read \t as t, and drop the backslash of an unknown escape.
// It is given control characters in their place. In double quotes it removes the backslash before one,
// which is how unshield tells the two cases apart.
var (
	shield   = strings.NewReplacer(`$`, "\x00", `\"`, "\\\x01", `\\`, "\\\x02", `\t`, "\\\x03", `\$`, "\\\x00", `\n`, `\n`, `\r`, `\r`, `\'`, `\'`, `\`, "\x04")
	unshield = strings.NewReplacer("\x00", `$`, "\x01", `"`, "\x02", `\`, "\\\x03", `\t`, "\x03", "\t", "\x04", `\`)
	// comment follows a value with no quotes. The library would take it for the value if that is empty.
	// A value in quotes is matched whole and kept, so that none of its lines is taken for an assignment.
	comment = regexp.MustCompile(`(?m)^(` + assignment + `[ \t]*(?:"[^"]*"|'[^']*'))|^(` + assignment + `(?:[ \t]*[^'"\s].*?)??)[ \t]+#.*$`)
)

const assignment = `[ \t]*(?:export[ \t]+)?[\w.]+[ \t]*=`

// parseEnv reads a .env file. Its errors never quote the file, as the library's do.
func parseEnv(data []byte) (map[string]string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.ContainsAny(data, "\x00\x01\x02\x03\x04") {
		return nil, errors.New("it is not text; save it as UTF-8, or use --from-file for the value of one key")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	text = comment.ReplaceAllString(shield.Replace(text), "${1}${2}") + "\n"
	values, err := godotenv.Unmarshal(text)
	if _, nameless := values[""]; err != nil || nameless {
		return nil, faultIn(text)
	}
	if len(values) == 0 {
		return nil, errors.New("it sets no key; write one NAME=value on each line")
	}
	for key, value := range values {
		values[key] = unshield.Replace(value)
	}
	return values, nil
}

// faultIn blames the line after the longest start of a text that parses.
func faultIn(text string) error {
	const rule, mostLines = "write NAME=value, with a name of letters, digits, '_' or '.', and close every quote", 2000
	lines := strings.SplitAfter(text, "\n")
	for n := len(lines) - 1; 0 <= n && n < mostLines; n-- {
		values, err := godotenv.Unmarshal(strings.Join(lines[:n], ""))
		if _, nameless := values[""]; err == nil && !nameless {
			return fmt.Errorf("line %d cannot be read; %s", n+1, rule)
		}
	}
	return errors.New("it cannot be read; " + rule)
}
