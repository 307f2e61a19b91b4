package reconciler

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/instances"
	"berth.dev/berth/reconciler/internal/logs"
	"berth.dev/berth/reconciler/internal/report"
	"berth.dev/berth/reconciler/internal/tunnel"
)

// serveInstances answers the requests that look into pods. It returns fromPod, made whole from the containers' logs.
func serveInstances(manager ctrl.Manager, requests *tunnel.Mux, fromPod report.LogTail) (report.LogTail, error) {
	kubelets, err := logs.NewKubelets(manager.GetConfig())
	if err != nil {
		return nil, err
	}
	finder := instances.NewFinder(manager.GetCache(), manager.GetAPIReader())
	logs.Register(requests, finder, kubelets)
	pods := cluster.New(manager.GetClient(), manager.GetAPIReader())
	return logs.CompleteTails(kubelets, pods, fromPod), instances.Register(requests, finder, manager.GetConfig())
}
