package budget_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/budget"
)

func TestNoHolderGetsMoreThanItsShareOrThanIsLeft(t *testing.T) {
	b := budget.New(5, 3)
	fits := func(holder string, n int) bool {
		_, ok := b.Take(holder, n)
		return ok
	}
	release, ok := b.Take("a", 3)
	require.True(t, ok)
	require.False(t, fits("a", 1))
	require.False(t, fits("b", 3))
	require.True(t, fits("b", 2))

	release()
	release()
	require.True(t, fits("c", 3))
	require.False(t, fits("a", 1), "a second release gave back what was not taken")
}
