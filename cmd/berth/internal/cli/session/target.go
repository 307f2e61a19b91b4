package session

import (
	"cmp"
	"crypto/x509"
	"slices"
	"strings"

	"berth.dev/berth/cmd/berth/internal/cli/config"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
)

const defaultServer = "127.0.0.1:9090"

// Target is where a command goes: a context, with the flags laid over it.
type Target struct {
	// Name is the context's, and empty if none applies.
	Name string
	config.Context
}

// Target returns where this command goes.
func (s *Session) Target() (Target, error) {
	if s.target != nil {
		return *s.target, nil
	}
	stored, err := s.Flags.Config.Load()
	if err != nil {
		return Target{}, err
	}
	name, err := s.Flags.chooseContext(stored)
	if err != nil {
		return Target{}, err
	}
	s.target = &Target{name, s.Flags.Over(stored.Contexts[name])}
	return *s.target, CheckServer(s.target.Server)
}

// Retarget sends the calls that follow elsewhere, with the target's login and no other token.
func (s *Session) Retarget(target Target) {
	s.Close()
	s.target, s.Flags.Token, s.Flags.TokenFile, s.Flags.GitHubAudience = &target, "", "", ""
}

// chooseContext never picks one of another server than --server names.
func (f Flags) chooseContext(stored *config.Config) (string, error) {
	if f.Context != "" {
		chosen, ok := stored.Contexts[f.Context]
		if !ok {
			return "", NoSuchContext(stored, f.Context)
		}
		if f.Server != "" && f.Server != chosen.Server {
			return "", exit.Usagef("context %q is for %s, but --server or BERTH_SERVER says %s; drop one of them", f.Context, chosen.Server, f.Server)
		}
		return f.Context, nil
	}
	current, ok := stored.Contexts[stored.Current]
	if ok && (f.Server == "" || f.Server == current.Server) {
		return stored.Current, nil
	}
	server := cmp.Or(f.Server, defaultServer)
	switch fitting := slices.DeleteFunc(stored.Names(), func(name string) bool { return stored.Contexts[name].Server != server }); {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1 && f.Token == "" && f.TokenFile == "":
		return "", exit.Usagef("the contexts %s are all for %s; choose one with --context", strings.Join(fitting, ", "), server)
	default:
		return "", nil
	}
}

// Over returns a context with the flags that were given in place of its own
// settings. If they name another server, nothing of it is left.
func (f Flags) Over(base config.Context) config.Context {
	if server := cmp.Or(f.Server, base.Server, defaultServer); server != base.Server {
		base = config.Context{Server: server}
	}
	base.Login = base.LoginFor(base.Server)
	base.Environment = cmp.Or(f.Environment, base.Environment)
	base.CAFile = cmp.Or(f.CAFile, base.CAFile)
	base.AllowPlaintext = f.AllowPlaintext || base.AllowPlaintext
	return base
}

// NoSuchContext returns the error for a name that stored lacks.
func NoSuchContext(stored *config.Config, name string) error {
	if len(stored.Contexts) == 0 {
		return exit.Usagef("there is no context %q; berth login makes one", name)
	}
	return exit.Usagef("there is no context %q; use one of %s", name, strings.Join(stored.Names(), ", "))
}

// CheckServer refuses what cannot be the address of the gRPC API.
func CheckServer(server string) error {
	if strings.ContainsAny(server, "/ ") {
		return exit.Usagef("--server takes the host and port of the gRPC API, such as %s, not %q", defaultServer, server)
	}
	return nil
}

// Roots returns the system's CAs and the target's own, or nil if it has none.
func (t Target) Roots() (*x509.CertPool, error) {
	if t.CAFile == "" {
		return nil, nil
	}
	certificates, err := config.ReadSmallFile(t.CAFile)
	if err != nil {
		return nil, exit.Usagef("--ca-file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, exit.Usagef("--ca-file: %s holds no certificate in PEM form", t.CAFile)
	}
	return roots, nil
}
