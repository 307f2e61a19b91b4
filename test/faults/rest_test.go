package faults

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func everythingAgrees(e *evidence) []violation {
	var found violations
	objects := map[string]metav1.Object{}
	for _, c := range e.Changes {
		if objects[c.Key] = c.Object; c.Gone {
			delete(objects, c.Key)
		}
	}
	for key, object := range objects {
		if id := appOf(object); id != "" && e.Final.Apps[id] == nil {
			found.add(id, "the app is gone, and %s is left", key)
		}
	}
	for id, app := range e.Final.Apps {
		resource, _ := objects["/registry/berth.dev/appservices/"+environment+"/"+id].(*berthv1.AppService)
		deployment, _ := objects["/registry/deployments/"+environment+"/"+id].(*appsv1.Deployment)
		if text := disagreement(app, resource, deployment); text != "" {
			found.add(id, "%s; the store has %v", text, app)
		}
	}
	if status := e.Final.Cluster.GetStatus(); !status.GetConnected() || len(status.GetOrphans()) > 0 {
		found.add("the cluster", "it should be connected and have no orphans: %v", status)
	}
	return found
}

func disagreement(app *pb.AppService, resource *berthv1.AppService, deployment *appsv1.Deployment) string {
	spec, status := app.GetSpec(), app.GetStatus()
	canBeReady := !strings.HasSuffix(spec.GetImage(), badTag)
	switch {
	case app.GetDeleteTime() != nil:
		return "the delete is not confirmed"
	case resource == nil || deployment == nil:
		return "its custom resource or its Deployment is missing"
	case !resource.Sealed() || resource.IntentUID() != app.GetUid() || resource.Annotations[berthv1.AnnotationEtag] != app.GetEtag() ||
		resource.Spec.Image != spec.GetImage() || *resource.Spec.Replicas != spec.GetReplicas() || !hasLabels(resource, app):
		return fmt.Sprintf("its custom resource holds write %s", resource.Annotations[berthv1.AnnotationEtag])
	case !runs(deployment, app) || !hasLabels(deployment, app):
		return fmt.Sprintf("its Deployment has %d of %s, labelled %v", *deployment.Spec.Replicas, deployment.Spec.Template.Spec.Containers[0].Image, deployment.Labels)
	case status.GetObservedGeneration() != app.GetGeneration() || status.GetState().String() != string(resource.Status.State):
		return fmt.Sprintf("its custom resource is %s", resource.Status.State)
	case rolledOut(deployment) != canBeReady || (status.GetState() == pb.AppServiceStatus_READY) != canBeReady ||
		status.GetReplicas().GetAvailable() != deployment.Status.AvailableReplicas:
		return fmt.Sprintf("its Deployment has %v", &deployment.Status)
	default:
		return ""
	}
}

func hasLabels(object metav1.Object, app *pb.AppService) bool {
	for client := range clients + 1 {
		if label := labelOf(client); object.GetLabels()[label] != app.GetLabels()[label] {
			return false
		}
	}
	return true
}

func appOf(object metav1.Object) string { return object.GetLabels()[berthv1.LabelApp] }

func everythingIsQuiet(e *evidence) []violation {
	var found violations
	for _, c := range e.Changes[len(e.before.Changes):] {
		found.add(appOf(c.Object), "%s was written at rest, at revision %d", c.Key, c.Revision)
	}
	for _, s := range e.Watches[0][len(e.before.Watches[0]):] {
		found.add(idOf(s.App), "it changed in the store at rest, to %v", s.App)
	}
	return found
}
