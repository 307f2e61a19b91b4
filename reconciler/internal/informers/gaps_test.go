package informers

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhichWatchIsAwaited(t *testing.T) {
	// Each step has a second and a kind. The kind's watch is lost or back then, or the kind is what is awaited.
	for name, story := range map[string]string{
		"a renewal":             "10 lost pods, 10.5 awaits nothing, 10.6 back pods, 10.7 awaits nothing",
		"a gap and catching up": "10 lost pods, 12 awaits pods, 40 back pods, 41 awaits pods, 42 awaits nothing",
		"a long outage": "10 lost pods, 10 lost apps, 600 back apps, 603 awaits pods, 660 back pods, 661 awaits pods, " +
			"662 awaits nothing",
		"an outage that goes on":            "10 lost pods, 10 lost apps, 600 back apps, 600.1 lost apps, 610 back pods, 613 awaits apps",
		"a watch that is broken":            "10 lost pods, 129 awaits pods, 131 awaits nothing",
		"a watch that always fails at once": "10 lost pods, 70 back pods, 70.1 lost pods, 75 awaits pods, 130 back pods, 130.1 lost pods, 131 awaits nothing",
		"a broken watch beside a later gap": "10 lost pods, 500 lost apps, 505 back apps, 506 awaits apps, 508 awaits nothing",
		"a second gap":                      "10 lost pods, 20 back pods, 500 lost pods, 502 awaits pods",
		"a first list with no watch yet":    "10 lost jobs, 12 awaits jobs",
	} {
		t.Run(name, func(t *testing.T) {
			var g gaps
			start := time.Now()
			sources := map[string]*source{"apps": {kind: "apps"}, "pods": {kind: "pods"}, "jobs": {kind: "jobs"}, "nothing": {}}
			g.end(sources["apps"], start)
			g.end(sources["pods"], start)
			for step := range strings.SplitSeq(story, ", ") {
				var second float64
				var verb, kind string
				_, err := fmt.Sscan(step, &second, &verb, &kind)
				require.NoError(t, err)
				switch now := start.Add(time.Duration(second * float64(time.Second))); verb {
				case "lost":
					g.begin(sources[kind], now)
				case "back":
					g.end(sources[kind], now)
				default:
					require.Equal(t, sources[kind].kind, g.behind(now), step)
				}
			}
		})
	}
}

func TestAnOutageIsAwaitedHoweverLongItLasts(t *testing.T) {
	var g gaps
	g.begin(&source{kind: "pods"}, time.Now())
	require.Equal(t, "pods", g.behind(time.Now().Add(time.Hour)))
}
