package scrub

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestValuesAreBlankedInEveryFormThatIsKnown(t *testing.T) {
	values := [][]byte{[]byte("hunter2"), []byte("postgres://shop:hunter2@db\n"), []byte("first line\r\nsecond line"), []byte("80"), nil}
	for text, want := range map[string]string{
		"cannot reach postgres://shop:hunter2@db on 80": "cannot reach [redacted] on 80",
		"password=hunter2, again hunter2":               "password=[redacted], again [redacted]",
		"bad key: second line":                          "bad key: [redacted]",
		`denied: {"password": "aHVudGVyMg=="}`:          `denied: {"password": "[redacted]"}`,
	} {
		require.Equal(t, want, Text(text, values...))
	}
}
