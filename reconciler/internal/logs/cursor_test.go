package logs

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestALogResumesExactlyAfterAnyLineWhateverItsTimes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Few values, so that times repeat and go backwards.
		times := rapid.SliceOfN(rapid.Int64Range(1, 6), 1, 30).Draw(t, "times")
		cut := rapid.IntRange(0, len(times)).Draw(t, "cut")
		var p position
		for _, at := range times[:cut] {
			p = p.after(at)
		}
		seek, rest := seeker{to: p}, []int64{}
		for _, at := range times {
			if seek.isNew(at) {
				rest = append(rest, at)
			}
		}
		require.Equal(t, times[cut:], rest)
		require.False(t, seek.overshot)
	})
}

func TestACursorReadsBackAsItWas(t *testing.T) {
	began := time.Unix(1_800_000_000, 0)
	c := newCursor(42, began)
	a, b, gone := keyOf("pod", "a"), keyOf("pod", "b"), keyOf("other", "a")
	c.set(a, position{1, 1})
	c.set(gone, position{2, 2})
	c.set(b, position{began.UnixNano(), allOfThatTime})
	c.remove(gone)
	c.set(a, position{3, 4})

	read, ok := parseCursor(c.String())
	require.True(t, ok)
	require.Equal(t, map[key]position{a: {3, 4}, b: {began.UnixNano(), allOfThatTime}}, read.positions)
	require.EqualValues(t, 42, read.since)
	require.True(t, began.Equal(read.began))
	require.Equal(t, c.String(), read.String())

	for _, text := range []string{"", "kept.1", c.String()[1:], c.String()[recordChars:], string(slices.Repeat([]byte("A"), recordChars))} {
		_, ok := parseCursor(text)
		require.False(t, ok, "%q", text)
	}
}
