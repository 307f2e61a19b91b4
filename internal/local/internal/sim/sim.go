// Package sim stands in for the parts of a cluster that need real machines:
// nodes, their kubelets, registries, load balancers and disks. No container ever runs.
package sim

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"sync"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	kwoklog "sigs.k8s.io/kwok/pkg/log"
)

// Simulator is a running simulation.
type Simulator struct {
	client    kubernetes.Interface
	informers informers.SharedInformerFactory
	cancel    context.CancelFunc
	workers   sync.WaitGroup
}

// Start registers the nodes and the default classes, and simulates them until Stop.
// identity is what their kubelets serve with. The context bounds only start-up.
func Start(ctx context.Context, client kubernetes.Interface, registry *Registry, identity *tls.Config, log io.Writer) (*Simulator, error) {
	// Loggers travel in the context so that the program's global ones are left alone.
	life := klog.NewContext(context.Background(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(log))))
	life = kwoklog.NewContext(life, kwoklog.NewLogger(log, kwoklog.LevelWarn))
	life, cancel := context.WithCancel(life)
	detach := context.AfterFunc(ctx, cancel)

	s := &Simulator{client: client, informers: informers.NewSharedInformerFactory(client, 0), cancel: cancel}
	kubeletPort, err := s.serve(life, registry, identity, stdlog.New(log, "", stdlog.LstdFlags))
	err = errors.Join(err, s.simulateNodes(life, kubeletPort), s.simulatePods(life, registry), s.simulateVolumes(life), s.simulateBalancers(life))
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("start the simulation: %w", err)
	}
	return s, nil
}

// Stop ends the simulation, leaving every object as it is.
func (s *Simulator) Stop() {
	s.cancel()
	s.workers.Wait()
}
