package ports_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/ports"
)

func TestARouteMeansTheFirstExposedTCPPortThatFits(t *testing.T) {
	app := []ports.Port{
		{Name: "quic", Number: 443, Protocol: "UDP", Exposed: true},
		{Name: "debug", Number: 6060},
		{Name: "https", Number: 443, Protocol: "TCP", Exposed: true},
		{Number: 80, Exposed: true},
	}
	for wanted, c := range map[ports.Reference]struct {
		index int
		err   error
	}{
		{}:              {2, nil},
		{Number: 443}:   {2, nil},
		{Number: 80}:    {3, nil},
		{Name: "https"}: {2, nil},
		{Name: "quic"}:  {-1, ports.ErrNotTCP},
		{Number: 6060}:  {-1, ports.ErrNotExposed},
		{Number: 81}:    {-1, ports.ErrUnknown},
	} {
		index, err := ports.ForRoute(app, wanted)
		require.ErrorIs(t, err, c.err, wanted)
		require.Equal(t, c.index, index, wanted)
	}
}
