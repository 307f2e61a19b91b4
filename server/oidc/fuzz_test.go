package oidc

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
)

// FuzzConfig has as its seeds a sound file, with a fragment put in at every place.
func FuzzConfig(f *testing.F) {
	const file = `issuers: [&i {name: a, audience: a, url: "https://a.example.com", clientId: a, rules: [{claims: {a.b: c}, groups: [a], ` + viewer + `}]}]`
	for i := range len(file) {
		for _, fragment := range []string{"", "*i,", "<<: *i,", "[", "}", "~,", "? ", "\n---\n"} {
			f.Add(file[:i] + fragment + file[i+1:])
		}
	}
	f.Fuzz(func(t *testing.T, file string) {
		testkit.Watchdog(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		config, err := Parse([]byte(file))
		runtime.ReadMemStats(&after)
		// All work here allocates, so this bounds the time too, without a clock.
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20+4096*len(file)))
		if err != nil {
			return
		}
		require.NotEmpty(t, config.issuers)
		for _, issuer := range config.issuers {
			require.Empty(t, issuer.identify(claims{"sub": "\x00"}, time.Time{}).Grants, "a rule admits everyone")
		}
	})
}
