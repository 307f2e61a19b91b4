package webhook

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"
)

var errInternalAddress = errors.New("the URL leads to a private, link-local or loopback address, which the operator has not allowed")

// Guard dials only public addresses, so that a webhook cannot reach into the
// server's own network. It judges the very address that it then dials: a name
// that is checked and looked up again could change its answer in between.
type Guard struct {
	// Allowed are internal networks that may be reached all the same.
	Allowed []netip.Prefix
	// Resolve and Dial are the network, as in [net.Resolver.LookupNetIP] and [net.Dialer.DialContext].
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// NewGuard returns a guard of the real network.
func NewGuard(allowed []netip.Prefix) Guard {
	// Short enough that an address which never answers leaves time for the next.
	dialer := &net.Dialer{Timeout: 5 * time.Second}
	return Guard{Allowed: allowed, Resolve: net.DefaultResolver.LookupNetIP, Dial: dialer.DialContext}
}

// DialContext connects to the first permitted address of a host that answers.
func (g Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	candidates, err := g.Resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	err = errInternalAddress
	for _, ip := range candidates {
		// Prefixes match neither a zone nor IPv4 in its IPv6 form.
		if ip = ip.Unmap().WithZone(""); !isPublic(ip) && !within(g.Allowed, ip) {
			continue
		}
		var conn net.Conn
		if conn, err = g.Dial(ctx, network, net.JoinHostPort(ip.String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// special are the ranges that netip takes for public, and that can lead inside.
var special = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),        // This network.
	netip.MustParsePrefix("100.64.0.0/10"),    // Shared address space, which many clusters use for pods.
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent.
	netip.MustParsePrefix("192.0.0.0/24"),     // Protocol assignments.
	netip.MustParsePrefix("198.18.0.0/15"),    // Benchmarking.
	netip.MustParsePrefix("240.0.0.0/4"),      // Reserved, and used for pods too.
	netip.MustParsePrefix("::/8"),             // Forms that embed IPv4, NAT64 among them.
	netip.MustParsePrefix("2001::/32"),        // Teredo.
	netip.MustParsePrefix("2002::/16"),        // 6to4.
	netip.MustParsePrefix("fec0::/10"),        // Site-local.
}

func isPublic(ip netip.Addr) bool {
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !within(special, ip)
}

func within(networks []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(ip) })
}
