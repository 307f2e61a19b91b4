package sim

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PendingAnnotation keeps a LoadBalancer Service from getting an address, whatever its value.
const PendingAnnotation = "sim.berth.dev/pending"

// simulateBalancers plays a cloud's controller of load balancers, and gives Ingresses a default class.
func (s *Simulator) simulateBalancers(ctx context.Context) error {
	_, err := s.client.NetworkingV1().IngressClasses().Create(ctx, &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: "simulated", Annotations: map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}},
		Spec:       networkingv1.IngressClassSpec{Controller: "sim.berth.dev/ingress"},
	}, metav1.CreateOptions{})
	if ignoreExists(err) != nil {
		return fmt.Errorf("create the Ingress class: %w", err)
	}
	services := s.informers.Core().V1().Services().Informer()
	return errors.Join(s.watch(ctx, services), follow(ctx, s, services, s.giveAddress))
}

func (s *Simulator) giveAddress(ctx context.Context, service *corev1.Service) error {
	spec, balancer := service.Spec, &service.Status.LoadBalancer
	if spec.Type != corev1.ServiceTypeLoadBalancer || spec.LoadBalancerClass != nil ||
		len(balancer.Ingress) > 0 || metav1.HasAnnotation(service.ObjectMeta, PendingAnnotation) {
		return nil
	}
	clusterIP, err := netip.ParseAddr(spec.ClusterIP)
	if err != nil {
		return err
	}
	// The end of the cluster IP is unique, and this range is never routed.
	end := clusterIP.As16()
	balancer.Ingress = []corev1.LoadBalancerIngress{{IP: netip.AddrFrom4([4]byte{198, 18, end[14], end[15]}).String()}}
	_, err = s.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}
