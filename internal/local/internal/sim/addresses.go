package sim

import (
	"net/netip"
	"sync"
)

var podNetwork = netip.MustParsePrefix("10.128.0.0/9")

// podAddresses hands out pod IPs in order, starting over after eight million.
type podAddresses struct {
	mu   sync.Mutex
	last netip.Addr
}

// reserve skips past an address that an earlier run gave out.
func (a *podAddresses) reserve(ip string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if addr, err := netip.ParseAddr(ip); err == nil && podNetwork.Contains(addr) && a.last.Less(addr) {
		a.last = addr
	}
}

func (a *podAddresses) next() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.last = a.last.Next(); !podNetwork.Contains(a.last) {
		a.last = podNetwork.Addr().Next()
	}
	return a.last.String()
}
