package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"berth.dev/berth/internal/local/internal/port"
)

const (
	// ServiceNetwork is where Services get their addresses.
	ServiceNetwork = "10.96.0.0/16"
	// kubernetesServiceIP is the first of them, at which pods reach the API server.
	kubernetesServiceIP = "10.96.0.1"
)

// NodeCredentials is what a real node needs to join, as the content of files.
type NodeCredentials struct {
	// Kubelet and Proxy are kubeconfigs.
	Kubelet, Proxy []byte
	// Serving is the kubelet's certificate with its key. Authority signed it, and its callers' too.
	Serving, Authority []byte
}

// NodeCredentials issues them for a node's name and IP address.
func (c *Cluster) NodeCredentials(name, address string) (NodeCredentials, error) {
	kubelet, kubeletErr := c.authority.IssueUser("system:node:"+name, "system:nodes")
	proxy, proxyErr := c.authority.IssueUser("system:kube-proxy")
	serving, servingErr := c.authority.IssueServer(net.ParseIP(address))
	return NodeCredentials{
		Kubelet: c.kubeconfig(kubelet), Proxy: c.kubeconfig(proxy), Serving: serving.Bundle(), Authority: c.authority.Cert(),
	}, errors.Join(kubeletErr, proxyErr, servingErr)
}

func (c *Cluster) simulated() bool { return c.host == port.Host }

// nodeFlags are the API server's flags that concern nodes.
func (c *Cluster) nodeFlags() []string {
	flags := []string{
		"--kubelet-certificate-authority=" + c.dir.File(authorityCertFile),
		"--kubelet-client-certificate=" + c.dir.File(adminFile),
		"--kubelet-client-key=" + c.dir.File(adminFile),
	}
	if !c.simulated() {
		return append(flags, "--authorization-mode=Node,RBAC", "--kubelet-preferred-address-types=InternalIP")
	}
	return append(flags,
		"--authorization-mode=RBAC",
		// A loopback address is not a valid endpoint for the kubernetes Service.
		"--endpoint-reconciler-type=none",
		// Only simulated nodes have such an address, and it is loopback. Their others lead nowhere.
		"--kubelet-preferred-address-types=ExternalDNS",
	)
}

// simulatedKubeletTLS lets in only those who have a certificate of this cluster's.
func (c *Cluster) simulatedKubeletTLS() (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(c.dir.File(loopbackFile), c.dir.File(loopbackFile))
	callers := x509.NewCertPool()
	callers.AppendCertsFromPEM(c.authority.Cert())
	return &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: callers}, err
}
