package cluster

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/local/internal/kubebin"
	"berth.dev/berth/internal/local/internal/port"
)

func (c *Cluster) startAPIServer(ctx context.Context, etcdURL, auditLog string) error {
	auditFlags, err := c.prepareAudit(auditLog)
	if err != nil {
		return err
	}
	return port.Bind(ctx, c.dir.File("port"), func(listenPort int) error {
		if err := c.connect(listenPort); err != nil {
			return err
		}
		c.apiServerFlags = slices.Concat(c.servingFlags(etcdURL, listenPort), c.nodeFlags(), auditFlags)
		return c.runAPIServer(ctx)
	})
}

// StartAPIServer starts the API server at the address that it had before it was
// killed or stopped, and returns once it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	// The roles are there already, and on a busy machine checking them can take a minute.
	return c.runAPIServer(ctx, "poststarthook/rbac/bootstrap-roles")
}

func (c *Cluster) runAPIServer(ctx context.Context, skippedChecks ...string) error {
	server, err := c.launch(kubebin.APIServer, c.apiServerFlags)
	if err != nil {
		return err
	}
	if err := server.Await(ctx, func() bool { return c.apiServerReady(ctx, skippedChecks) }); err != nil {
		return errors.Join(err, server.Stop())
	}
	c.supervise(kubebin.APIServer, server)
	return nil
}

func (c *Cluster) connect(listenPort int) (err error) {
	c.url = "https://" + net.JoinHostPort(c.host, strconv.Itoa(listenPort))
	config := c.RESTConfig()
	config.WarningHandler = rest.NoWarnings{} // they would be printed
	c.client, err = kubernetes.NewForConfig(config)
	return err
}

func (c *Cluster) apiServerReady(ctx context.Context, skippedChecks []string) bool {
	request := c.client.Discovery().RESTClient().Get().AbsPath("/readyz")
	for _, check := range skippedChecks {
		request.Param("exclude", check)
	}
	// A stranger that took the port might accept the connection and never answer.
	return request.Timeout(5*time.Second).MaxRetries(0).Do(ctx).Error() == nil
}

func (c *Cluster) servingFlags(etcdURL string, listenPort int) []string {
	authority, loopback := c.dir.File(authorityCertFile), c.dir.File(loopbackFile)
	return []string{
		"--bind-address=" + c.host,
		"--advertise-address=" + c.host,
		"--secure-port=" + strconv.Itoa(listenPort),
		"--tls-cert-file=" + loopback,
		"--tls-private-key-file=" + loopback,
		"--client-ca-file=" + authority,

		"--etcd-servers=" + etcdURL,
		"--etcd-cafile=" + authority,
		"--etcd-certfile=" + loopback,
		"--etcd-keyfile=" + loopback,

		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.dir.File(serviceAccountKeyFile),
		"--service-account-signing-key-file=" + c.dir.File(serviceAccountKeyFile),

		"--service-cluster-ip-range=" + ServiceNetwork,
		"--allow-privileged=true",
	}
}
