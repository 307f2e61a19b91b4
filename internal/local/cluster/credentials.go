package cluster

import (
	"errors"
	"net"
	"os"

	"k8s.io/client-go/util/keyutil"

	"berth.dev/berth/internal/local/internal/pki"
)

// Credentials in the data folder.
const (
	authorityFile         = "ca.pem" // with its key
	authorityCertFile     = "ca.crt"
	loopbackFile          = "loopback.pem" // serves etcd, the API and simulated kubelets
	adminFile             = "admin.pem"    // calls kubelets
	serviceAccountKeyFile = "service-account.key"
)

// prepareCredentials keeps the signing keys across runs, so that old kubeconfigs and tokens stay valid.
func (c *Cluster) prepareCredentials() error {
	if _, err := c.dir.Keep(serviceAccountKeyFile, keyutil.MakeEllipticPrivateKeyPEM); err != nil {
		return err
	}
	bundle, err := c.dir.Keep(authorityFile, pki.Generate)
	if err != nil {
		return err
	}
	if c.authority, err = pki.Load(bundle); err != nil {
		return err
	}
	if c.admin, err = c.authority.IssueUser("admin", adminGroup); err != nil {
		return err
	}
	loopback, err := c.authority.IssueServer(net.ParseIP(c.host), net.ParseIP(kubernetesServiceIP))
	if err != nil {
		return err
	}
	return errors.Join(c.write(authorityCertFile, c.authority.Cert()), c.write(loopbackFile, loopback.Bundle()), c.write(adminFile, c.admin.Bundle()))
}

func (c *Cluster) write(name string, content []byte) error {
	return os.WriteFile(c.dir.File(name), content, 0o600)
}
