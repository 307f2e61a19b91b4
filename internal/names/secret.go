package names

import (
	"crypto/rand"
	"regexp"
	"strings"
)

// Secret identifies a secret by the ids in its resource name.
type Secret struct {
	Environment string
	ID          string
}

// String returns the secret's resource name.
func (s Secret) String() string { return Environment(s.Environment) + "/secrets/" + s.ID }

// NewSecretCopy returns a name for the Kubernetes Secret that holds one version of a
// secret. It is random, because a restore or a delete gives version numbers out again,
// and a hash would let anyone who sees the name test guesses at the values.
func NewSecretCopy(id string) string { return "berth." + id + "." + strings.ToLower(rand.Text()[:12]) }

var secretCopy = regexp.MustCompile(`^berth\.([a-z][-a-z0-9]{0,62})\.[a-z2-7]{12}$`)

// SecretOfCopy returns the id of the secret that a Kubernetes Secret is a copy of, or "".
func SecretOfCopy(name string) string {
	if match := secretCopy.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}
