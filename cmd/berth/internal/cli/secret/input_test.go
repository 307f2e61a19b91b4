package secret

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEnvFilesAreReadAsPeopleWriteThem(t *testing.T) {
	for file, want := range map[string]string{
		"A=1":                            "1",
		"export A=1\n":                   "1",
		"\ufeff# note\r\n\r\nA = 1 \r\n": "1",
		"\xff\xfeA\x00=\x001\x00":        "1",
		"A=0 # note\rA=1\r":              "1",
		"A=1 # one # two":                "1",
		"A= # none yet # really":         "",
		"A=":                             "",
		"A=#1":                           "#1",
		"A=a#b=c":                        "a#b=c",
		`A="a # b" # note`:               "a # b",
		"A=\"one\r\ntwo\"\r\n":           "one\ntwo",
		"A='x\nB=1 # kept\ny'":           "x\nB=1 # kept\ny",
		`A="one\ntwo\tthree"`:            "one\ntwo\tthree",
		`A='one\ntwo\t"three"'`:          `one\ntwo\t"three"`,
		`A="say \"hi\""`:                 `say "hi"`,
		`A="C:\\temp\\"`:                 `C:\temp\`,
		`A=C:\temp\\new`:                 `C:\temp\\new`,
		`A="pa\ss"`:                      `pa\ss`,
		`A=pa$SWORD`:                     "pa$SWORD",
		`A="$2a$10$N9qo${B}\$"`:          "$2a$10$N9qo${B}$",
		"A=old\nA=pässwörd":              "pässwörd",
	} {
		values, err := parseEnv([]byte(file))
		require.NoError(t, err, "%q", file)
		require.Equal(t, map[string]string{"A": want}, values, "%q", file)
	}
}

func TestAFaultyEnvFileIsNeverQuoted(t *testing.T) {
	for file, want := range map[string]string{
		"A=1\nB=\"hunter2\nC=3\n":  "line 2 ",
		"A=\"x\ny\"\nhunter2":      "line 3 ",
		"my-key=hunter2":           "line 1 ",
		"=hunter2":                 "line 1 ",
		`A="hunter2" and the rest`: "line 1 ",
		"A=hunter2\xe4":            "not text",
		"# hunter2\n":              "sets no key",
	} {
		_, err := parseEnv([]byte(file))
		require.ErrorContains(t, err, want, "%q", file)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestOnlyASingleLineLosesItsLineBreak(t *testing.T) {
	for value, want := range map[string]string{
		"pw\n": "pw", "\ufeffpw\r\n": "pw", "p w \n": "p w ", "a\nb\n": "a\nb\n", "pw\n\n": "pw\n\n", "\xff\x01\n": "\xff\x01\n",
	} {
		require.Equal(t, want, string(bareLine([]byte(value))), "%q", value)
	}
}
