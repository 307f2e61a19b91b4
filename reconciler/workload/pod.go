package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// renderPod must hold nothing that changes unless the pods should restart.
func renderPod(app *berthv1.AppService) corev1.PodTemplateSpec {
	main := renderContainer(app.Name, app.Spec.Container)
	for _, port := range app.Spec.Ports {
		main.Ports = append(main.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: port.ContainerPort, Protocol: port.Protocol})
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector(app)},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{main},
			TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
				spreadOver(corev1.LabelHostname, app),
				spreadOver(corev1.LabelTopologyZone, app),
			},
		},
	}
}

func renderContainer(name string, c berthv1.Container) corev1.Container {
	return corev1.Container{
		Name:           name,
		Image:          c.Image,
		Command:        c.Command,
		Args:           c.Args,
		Env:            c.Env,
		Resources:      c.Resources,
		ReadinessProbe: c.ReadinessProbe,
		LivenessProbe:  c.LivenessProbe,
		StartupProbe:   c.StartupProbe,
	}
}

func spreadOver(topology string, app *berthv1.AppService) corev1.TopologySpreadConstraint {
	return corev1.TopologySpreadConstraint{
		TopologyKey:       topology,
		MaxSkew:           1,
		WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector:     &metav1.LabelSelector{MatchLabels: selector(app)},
		// Counting the pods that a rollout is about to remove would leave the new ones bunched.
		MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
	}
}
