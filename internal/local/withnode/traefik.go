package main

import (
	"context"
	"errors"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/local/internal/guest"
	"berth.dev/berth/internal/local/internal/process"
)

const (
	// traefikName names its IngressClass, its GatewayClass and its Gateway.
	traefikName      = "traefik"
	traefikAddress   = guest.Host + ":80"
	gatewayNamespace = metav1.NamespaceDefault
)

// startTraefik runs it outside the guest, which has no processor time to spare. It keeps
// its default delays, since how late a proxy learns that a pod is stopping is under test.
func startTraefik(ctx context.Context, path, dir, kubeconfig string, config *rest.Config) (*process.Process, error) {
	if err := createEntrances(ctx, config); err != nil {
		return nil, fmt.Errorf("create Traefik's classes and its Gateway: %w", err)
	}
	return process.Start(process.Spec{Name: traefikName, Dir: dir, Path: path, Env: []string{"KUBECONFIG=" + kubeconfig}, Args: []string{
		"--global.checkNewVersion=false",
		"--log.level=INFO", "--log.noColor",
		"--entryPoints.web.address=" + traefikAddress,
		"--providers.kubernetesIngress.ingressEndpoint.ip=" + guest.Host,
		"--providers.kubernetesGateway.statusAddress.ip=" + guest.Host,
	}})
}

func createEntrances(ctx context.Context, config *rest.Config) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(networkingv1.AddToScheme(scheme), gatewayv1.Install(scheme)); err != nil {
		return err
	}
	kube, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	named := metav1.ObjectMeta{Name: traefikName}
	return errors.Join(
		kube.Create(ctx, &networkingv1.IngressClass{ObjectMeta: named, Spec: networkingv1.IngressClassSpec{Controller: "traefik.io/ingress-controller"}}),
		kube.Create(ctx, &gatewayv1.GatewayClass{ObjectMeta: named, Spec: gatewayv1.GatewayClassSpec{ControllerName: "traefik.io/gateway-controller"}}),
		kube.Create(ctx, &gatewayv1.Gateway{
			ObjectMeta: metav1.ObjectMeta{Name: traefikName, Namespace: gatewayNamespace},
			Spec: gatewayv1.GatewaySpec{GatewayClassName: traefikName, Listeners: []gatewayv1.Listener{{
				Name: "web", Protocol: gatewayv1.HTTPProtocolType, Port: 80,
				AllowedRoutes: &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromAll)}},
			}}},
		}),
	)
}
