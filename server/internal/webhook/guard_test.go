package webhook

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// dialled returns where a guard would connect for a name with these addresses.
// Neither the lookup nor the dial leaves the process.
func dialled(t *testing.T, allowed []netip.Prefix, addresses ...string) (attempts []string) {
	_, err := Guard{
		Allowed: allowed,
		Resolve: func(context.Context, string, string) (ips []netip.Addr, _ error) {
			for _, address := range addresses {
				ips = append(ips, netip.MustParseAddr(address))
			}
			return ips, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			attempts = append(attempts, address)
			return nil, errors.New("no answer")
		},
	}.DialContext(t.Context(), "tcp", "receiver.test:443")
	require.Equal(t, attempts == nil, errors.Is(err, errInternalAddress), "%v", err)
	return attempts
}

func TestInternalAddressesAreNeverDialled(t *testing.T) {
	require.Empty(t, dialled(t, nil,
		"127.0.0.1", "127.8.8.8", "0.0.0.0", "0.1.2.3", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1",
		"224.0.0.1", "240.0.0.1", "255.255.255.255", "198.18.0.1",
		"::", "::1", "fe80::1", "fe80::1%eth0", "fd00::1", "fec0::1%eth0", "ff02::1",
		"::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1"))
}

func TestOnlyTheCheckedAddressesOfANameAreDialled(t *testing.T) {
	require.Equal(t, []string{"203.0.113.7:443", "[2001:db8::7]:443"}, dialled(t, nil, "10.0.0.1", "203.0.113.7", "::1", "2001:db8::7"))
}

func TestTheOperatorCanAllowANetwork(t *testing.T) {
	allowed := []netip.Prefix{netip.MustParsePrefix("10.20.0.0/16")}
	require.Equal(t, []string{"10.20.0.5:443"}, dialled(t, allowed, "10.21.0.5", "::ffff:10.20.0.5"))
}

func TestBackoffGrowsToItsLimit(t *testing.T) {
	for failures, want := range map[int32]time.Duration{0: time.Second, 3: 8 * time.Second, 12: time.Hour, 1 << 30: time.Hour} {
		require.InDelta(t, want*7/8, delayAfter(failures, time.Hour), float64(want/8))
	}
	require.Equal(t, 2*time.Minute, retryAfter("120"))
	require.Zero(t, retryAfter("soon"))
}
