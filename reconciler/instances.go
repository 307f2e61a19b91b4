package reconciler

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"berth.dev/berth/reconciler/internal/instances"
	"berth.dev/berth/reconciler/internal/logs"
	"berth.dev/berth/reconciler/internal/tunnel"
)

// serveInstances answers the requests that look into pods.
func serveInstances(manager ctrl.Manager, requests *tunnel.Mux) error {
	kubelets, err := logs.NewKubelets(manager.GetConfig())
	if err != nil {
		return err
	}
	finder := instances.NewFinder(manager.GetCache(), manager.GetAPIReader())
	logs.Register(requests, finder, kubelets)
	return instances.Register(requests, finder, manager.GetConfig())
}
