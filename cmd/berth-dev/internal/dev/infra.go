package dev

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"berth.dev/berth/deploy/crd"
	"berth.dev/berth/internal/local/cluster"
	"berth.dev/berth/internal/local/postgres"
)

// infra is what Berth runs on.
type infra struct {
	postgres    *postgres.Server
	databaseURL string
	// cluster is nil when the user brought their own.
	cluster    *cluster.Cluster
	kubernetes *rest.Config
	kubeconfig []byte
}

// startInfra returns what it has started even with an error, for the caller to stop.
func startInfra(ctx context.Context, folder *folder, kubeconfig string, progress *slog.Logger) (*infra, error) {
	i := new(infra)
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		i.postgres, err = postgres.Start(starting, postgres.Config{Dir: folder.file("postgres"), Log: progress})
		return err
	})
	group.Go(func() error {
		if kubeconfig != "" {
			return i.useCluster(starting, kubeconfig, progress)
		}
		return i.startCluster(starting, folder, progress)
	})
	if err := group.Wait(); err != nil {
		return i, err
	}
	if err := i.openDatabase(ctx); err != nil {
		return i, err
	}
	return i, errors.Join(folder.publish(databaseURLFile, []byte(i.databaseURL+"\n")), folder.publish(kubeconfigFile, i.kubeconfig))
}

// openDatabase gives each cluster a database of its own. Otherwise whatever was
// tried on the simulated nodes would start on the first real cluster to be named.
func (i *infra) openDatabase(ctx context.Context) error {
	name := "berth"
	if i.cluster == nil {
		core, err := corev1.NewForConfig(i.kubernetes)
		if err != nil {
			return err
		}
		// A cluster has no id, but this namespace lasts exactly as long as it does.
		system, err := core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("identify the cluster: %w", err)
		}
		name += "_" + strings.ReplaceAll(string(system.UID), "-", "")
	}
	i.databaseURL = i.postgres.URL(name)
	return i.postgres.EnsureDatabase(ctx, name)
}

func (i *infra) startCluster(ctx context.Context, folder *folder, progress *slog.Logger) (err error) {
	i.cluster, err = cluster.Start(ctx, cluster.Config{Dir: folder.file("cluster"), Log: progress, CRDs: [][]byte{crd.AppServices}})
	if err != nil {
		return err
	}
	i.kubernetes, i.kubeconfig = i.cluster.RESTConfig(), i.cluster.Kubeconfig()
	return nil
}

func (i *infra) useCluster(ctx context.Context, path string, progress *slog.Logger) error {
	config, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err == nil {
		// Our copy gets the one context in use, and no other cluster's credentials.
		err = clientcmdapi.MinifyConfig(config)
	}
	if err == nil {
		i.kubeconfig, err = clientcmd.Write(*config)
	}
	if err == nil {
		i.kubernetes, err = clientcmd.RESTConfigFromKubeConfig(i.kubeconfig)
	}
	if err != nil {
		return fmt.Errorf("--kubeconfig: %w", err)
	}
	progress.Info("Installing the CRD", "context", config.CurrentContext)
	return cluster.InstallCRDs(ctx, i.kubernetes, crd.AppServices)
}

// wait returns nil when ctx ends, and an error if a part stops by itself.
func (i *infra) wait(ctx context.Context) error {
	var clusterDone <-chan struct{}
	if i.cluster != nil {
		clusterDone = i.cluster.Done()
	}
	select {
	case <-ctx.Done():
		return nil
	case <-i.postgres.Done():
		return i.postgres.Err()
	case <-clusterDone:
		return i.cluster.Err()
	}
}

func (i *infra) stop() error {
	var group errgroup.Group
	if i.cluster != nil {
		group.Go(i.cluster.Stop)
	}
	if i.postgres != nil {
		group.Go(i.postgres.Stop)
	}
	return group.Wait()
}
