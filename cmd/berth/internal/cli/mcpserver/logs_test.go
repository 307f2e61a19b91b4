package mcpserver

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestALongLogKeepsItsNewestLinesAndCountsTheRest(t *testing.T) {
	var newest lastLines
	for i := range 1000 {
		newest.add(shortened(fmt.Sprintf("%03d:%s", i, strings.Repeat("€", 5000)), false))
	}
	reply := newest.String()
	require.LessOrEqual(t, len(reply), maxReply)
	require.True(t, utf8.ValidString(reply))
	lines := strings.Split(reply, "\n")
	require.Contains(t, lines[0], fmt.Sprintf("[%d earlier lines", 1000-len(lines[1:])))
	require.Regexp(t, `^999:€+ \[cut off\]$`, lines[len(lines)-1])
}
