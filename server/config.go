package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"berth.dev/berth/internal/loopback"
	"berth.dev/berth/server/oidc"
	"berth.dev/berth/store"
)

// Config configures a server.
type Config struct {
	Store *store.Store
	// REST and GRPC are where to serve. Serve closes them.
	REST, GRPC net.Listener
	// AdvertiseAddress is where the other servers reach GRPC. The default is its own address, or the machine's if it listens on all.
	AdvertiseAddress string
	// TLS, if set, secures both listeners.
	TLS *tls.Config
	// AllowPlaintext permits listeners beyond loopback without TLS, behind a proxy or mesh that encrypts.
	AllowPlaintext bool

	// AdminToken is the token of the first admin, who issues all others.
	AdminToken string
	// NoAuth lets every caller in. It is refused unless both listeners are on loopback.
	NoAuth bool
	// OIDC, if set, verifies the tokens of other issuers.
	OIDC *oidc.Verifier
	// CORSOrigins are the sites whose pages may call the API.
	CORSOrigins []string
	// ConsoleURL is where people reach the console, for the links to releases. On loopback it defaults to REST's address.
	ConsoleURL string

	// RateLimit is the calls a second, and MaxStreams the open watches and waits,
	// that one caller may have. Zero is no limit.
	RateLimit, MaxStreams int
	// MaxInFlight is how many calls the server works on at once, leaving out those
	// that stay open. It refuses any more. Zero is no limit.
	MaxInFlight int
	// Recheck is the time between looks at whether an open call's token is still good: 5 seconds.
	Recheck time.Duration
	// BodyTimeout is how long a request may take to arrive: 30 seconds.
	BodyTimeout time.Duration

	// WebhookNetworks are the internal networks that webhooks may reach.
	WebhookNetworks []netip.Prefix
	// ShutdownDelay is how long a stopping server goes on serving after it has
	// said that it is not ready, so that load balancers can notice.
	ShutdownDelay time.Duration
	// Log defaults to slog's.
	Log *slog.Logger
}

// checkExposure refuses a configuration that would leave the API open by accident.
func (c Config) checkExposure() error {
	if c.NoAuth == (c.AdminToken != "") {
		return errors.New("set either --admin-token-file or, on loopback, --no-auth")
	}
	if c.NoAuth && c.OIDC != nil {
		return errors.New("--no-auth lets everyone in, whatever --oidc-config says; use --admin-token-file instead")
	}
	for _, listener := range []net.Listener{c.REST, c.GRPC} {
		switch address := listener.Addr().String(); {
		case loopback.Is(address):
		case c.NoAuth:
			return fmt.Errorf("--no-auth is for loopback only, and %s is not; listen on 127.0.0.1 or use --admin-token-file", address)
		case c.TLS == nil && !c.AllowPlaintext:
			return fmt.Errorf("%s is not loopback, so tokens would cross the network in plaintext; "+
				"set --tls-cert-file and --tls-key-file, or put a TLS proxy in front and pass --allow-plaintext", address)
		}
	}
	return nil
}

// inFlightPerCaller leaves others a quarter of MaxInFlight, unless callers are not limited.
func (c Config) inFlightPerCaller() int {
	if c.RateLimit == 0 {
		return 0
	}
	return c.MaxInFlight - c.MaxInFlight/4
}

func (c Config) consoleURL() string {
	switch address := c.REST.Addr().String(); {
	case c.ConsoleURL != "" || !loopback.Is(address):
		return c.ConsoleURL
	case c.TLS != nil:
		return "https://" + address
	default:
		return "http://" + address
	}
}
