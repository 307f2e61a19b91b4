package manifest

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/cmd/berth/internal/importer"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

// fragments are what breaks parsers, or makes them work hard.
var fragments = []string{
	"{", "}", "[", "]", ",", ": ", "- ", "? ", "\n", "\n---\n", "\t", `"`, "'", "#", "//", "/*", "|\n", "&a ", "*a", "<<: *a\n", "&b [*b]",
	"!!binary ", "!x ", "~", "{}", "[]", "{{a}}", "\x00", "\xff", "\ufeff", `\ud800`, "-1", "010", "1e-999999999", "99999999999999999999",
}

// mutate returns a file with a few pieces inserted, removed or put in place of a value.
func mutate(random *rand.Rand, file []byte) []byte {
	for range 1 + random.IntN(3) {
		from := random.IntN(len(file) + 1)
		to, fragment := from, []byte(fragments[random.IntN(len(fragments))])
		switch colon := bytes.Index(file[from:], []byte(": ")); {
		case colon >= 0 && random.IntN(2) == 0:
			from += colon + 2
			to = from + max(0, bytes.IndexByte(file[from:], '\n'))
		case random.IntN(2) == 0:
			to, fragment = min(from+random.IntN(40), len(file)), nil
		default:
			fragment = bytes.Repeat(fragment, 1<<random.IntN(8))
		}
		file = slices.Concat(file[:from], fragment, file[to:])
	}
	return file
}

// FuzzFiles gives each input to the readers of apply and import. A plain go test
// runs its seeds, which are the samples and many mutations of each.
func FuzzFiles(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range []string{"testdata/*.*", "../../importer/testdata/shop/*"} {
		paths, _ := filepath.Glob(pattern)
		require.NotEmpty(f, paths)
		for _, path := range paths {
			sample, err := os.ReadFile(path)
			require.NoError(f, err)
			f.Add(sample)
			for range 150 {
				f.Add(mutate(random, sample))
			}
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		testkit.Watchdog(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		documents, faults := Read([]string{"-"}, bytes.NewReader(file))
		require.True(t, len(documents) > 0 || len(faults) > 0, "the file was neither read nor refused")
		for _, fault := range faults {
			require.NotEmpty(t, fault.Message)
		}
		if objects, faults := ReadObjects([]string{"-"}, bytes.NewReader(file)); len(faults) == 0 {
			for _, app := range importer.Import(objects, importer.Options{Adopt: len(file)%2 == 0}).Apps {
				require.NoError(t, spec.Validate(&pb.AppService{Labels: app.GetLabels(), Spec: app.GetSpec()}))
			}
		}
		// All work here allocates, so this bounds the time too, without a clock.
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20+4096*len(file)))
	})
}
