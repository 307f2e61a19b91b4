package specgen

import pb "berth.dev/berth/gen/berth/v1"

// KeepApart lets a random app run under an id, beside others that it would clash with or wait for.
func KeepApart(id string, app *pb.AppService) {
	app.Name, app.Spec.DependsOn = "", nil
	for _, port := range app.GetSpec().GetPorts() {
		port.NodePort = nil
	}
	for _, route := range app.GetSpec().GetRoutes() {
		route.Host = id + "." + route.GetHost()
	}
	if service := app.GetSpec().GetService(); service.GetName() != "" {
		service.Name += "-" + id
	}
	if app.Spec.Selector != nil {
		app.Spec.Selector = map[string]string{"app": id}
	}
}
