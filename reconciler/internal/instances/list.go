package instances

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// +kubebuilder:rbac:groups=metrics.k8s.io,resources=pods,verbs=list

func (s *service) list(ctx context.Context, query *pb.InstancesQuery) (*pb.ListInstancesResponse, error) {
	page := new(pb.ListInstancesResponse)
	view, err := s.finder.Find(ctx, query.GetApp())
	if view == nil || len(view.Pods) == 0 {
		return page, err
	}
	usage, now := s.usage(ctx, query.GetApp(), view), time.Now()
	for _, pod := range view.Pods {
		if pod.Name <= query.GetAfter() {
			continue
		}
		if count := len(page.Instances); count > 0 && count >= int(query.GetLimit()) {
			page.NextPageToken = page.Instances[count-1].GetName()
			break
		}
		instance := pod.describe(now)
		instance.Usage = usage[pod.Name]
		page.Instances = append(page.Instances, instance)
	}
	return page, nil
}

// podMetrics is the part that Berth reads of the metrics API's type of that name.
type podMetrics struct {
	metav1.ObjectMeta `json:"metadata"`
	Containers        []struct {
		Usage corev1.ResourceList `json:"usage"`
	} `json:"containers"`
}

// usage returns what pods use, by their names. Many clusters have no metrics server, so a failure gives none.
func (s *service) usage(ctx context.Context, app *pb.AppReference, view *View) map[string]*pb.InstanceUsage {
	request := s.kube.Discovery().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/namespaces", app.GetNamespace(), "pods")
	if view.isAllLabelled(app.GetId()) {
		request.Param("labelSelector", berthv1.LabelApp+"="+app.GetId())
	}
	var list struct{ Items []podMetrics }
	data, err := request.Timeout(2 * time.Second).MaxRetries(0).DoRaw(ctx)
	if err != nil || json.Unmarshal(data, &list) != nil {
		return nil
	}
	usage := map[string]*pb.InstanceUsage{}
	for _, pod := range list.Items {
		var cpu, memory resource.Quantity
		for _, container := range pod.Containers {
			cpu.Add(*container.Usage.Cpu())
			memory.Add(*container.Usage.Memory())
		}
		usage[pod.Name] = &pb.InstanceUsage{Cpu: fmt.Sprintf("%dm", cpu.MilliValue()), Memory: fmt.Sprintf("%dMi", (memory.Value()+1<<20-1)>>20)}
	}
	return usage
}

// isAllLabelled reports whether the app's label selects every pod that still runs.
func (v *View) isAllLabelled(app string) bool {
	for _, pod := range v.Pods {
		if pod.Status.Phase == corev1.PodRunning && pod.Labels[berthv1.LabelApp] != app {
			return false
		}
	}
	return true
}
