package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

const dockerHub = "docker.io"

func (a *audit) checkImage(image string, at path) {
	allowed := a.policy.GetAllowedRegistries()
	if len(allowed) == 0 {
		return
	}
	if named, err := reference.ParseNormalizedNamed(image); err == nil {
		if slices.ContainsFunc(allowed, func(pattern string) bool { return parseRegistry(pattern).admits(named) }) {
			return
		}
		image = named.Name()
	}
	a.unlisted(at, image, "allowedRegistries", allowed)
}

// registry is an entry of allowedRegistries. Its parts are matched apart, or
// *.example.com would admit evil.io/a.example.com.
type registry struct{ host, repository string }

func parseRegistry(pattern string) registry {
	host, repository, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(pattern), "/"), "/")
	if host == "index."+dockerHub {
		host = dockerHub
	}
	return registry{host, repository}
}

func (r registry) admits(image reference.Named) bool {
	host, repository := strings.ToLower(reference.Domain(image)), reference.Path(image)
	patterns := []string{r.repository, r.repository + "/*"}
	if host == dockerHub && !strings.Contains(r.repository, "/") {
		patterns = append(patterns, "library/"+r.repository)
	}
	return Matches(r.host, host) && (r.repository == "" || MatchesAny(patterns, repository))
}

var (
	registryHost       = regexp.MustCompile(`^([-a-z0-9.*]+|\[[0-9a-f:]+\])(:[0-9*]+)?$`)
	registryRepository = regexp.MustCompile(`^([-a-z0-9._*]+(/[-a-z0-9._*]+)*)?$`)
)

// isValid reports whether some image could match. A first segment is a host only
// if it looks like one: the runtime takes any other for a user of Docker Hub.
func (r registry) isValid() bool {
	return registryHost.MatchString(r.host) && registryRepository.MatchString(r.repository) &&
		(r.host == "localhost" || strings.ContainsAny(r.host, ".:*"))
}
