package cluster

import (
	"encoding/base64"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/local/internal/pki"
)

const adminGroup = "system:masters"

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: berth-local
contexts:
- name: berth-local
  context:
    cluster: berth-local
    user: berth-local
clusters:
- name: berth-local
  cluster:
    server: %s
    certificate-authority-data: %s
users:
- name: berth-local
  user:
    client-certificate-data: %s
    client-key-data: %s
`

// RESTConfig returns an administrator's configuration, with no client-side rate limit.
func (c *Cluster) RESTConfig() *rest.Config { return c.restConfig(c.admin) }

// Kubeconfig returns an administrator's kubeconfig file.
func (c *Cluster) Kubeconfig() []byte { return c.kubeconfig(c.admin) }

// ConfigFor is like RESTConfig under another user name, whose writes reach the audit log.
func (c *Cluster) ConfigFor(user string) (*rest.Config, error) {
	identity, err := c.auditedAdmin(user)
	if err != nil {
		return nil, err
	}
	return c.restConfig(identity), nil
}

// KubeconfigFor is like Kubeconfig under another user name, whose writes reach the audit log.
func (c *Cluster) KubeconfigFor(user string) ([]byte, error) {
	identity, err := c.auditedAdmin(user)
	if err != nil {
		return nil, err
	}
	return c.kubeconfig(identity), nil
}

func (c *Cluster) auditedAdmin(user string) (pki.Identity, error) {
	if user == "" {
		return pki.Identity{}, errors.New("the user name is empty")
	}
	return c.authority.IssueUser(user, adminGroup, auditedGroup)
}

func (c *Cluster) restConfig(user pki.Identity) *rest.Config {
	return &rest.Config{
		Host:            c.url,
		QPS:             -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.authority.Cert(), CertData: user.Cert, KeyData: user.Key},
	}
}

func (c *Cluster) kubeconfig(user pki.Identity) []byte {
	encode := base64.StdEncoding.EncodeToString
	return fmt.Appendf(nil, kubeconfigFormat, c.url, encode(c.authority.Cert()), encode(user.Cert), encode(user.Key))
}
