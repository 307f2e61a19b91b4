package output

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	pb "berth.dev/berth/gen/berth/v1"
)

func TestAnyTextIsHarmlessAndReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "no", "null", "1.10", " ", "\t", "\n", "\r", ": ", "#", "- ", "---", "'", `"`, `\`, "é", "🚀",
		"\x1b[2J", "\x7f", "\u0085", "\u009b", "\u00a0", "\u202e", "\u2028", "\ufeff", "\uffff",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), "")
		for format, unmarshal := range map[Format]func([]byte, any) error{JSON: json.Unmarshal, YAML: yaml.Unmarshal} {
			var out strings.Builder
			require.NoError(t, One(&Printer{Out: &out, Format: format}, &pb.Problem{Message: text}, nil))
			require.False(t, strings.ContainsAny(out.String(), "\x1b\x7f\u009b\u202e\r"), "%q", out.String())

			var problem struct{ Message string }
			require.NoError(t, unmarshal([]byte(out.String()), &problem))
			require.Equal(t, text, problem.Message, "%s", out.String())
		}
	})
}
