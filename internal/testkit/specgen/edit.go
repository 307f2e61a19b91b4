package specgen

import (
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
)

// Edit returns a copy of an app in which a few fields of the spec are another app's, or
// are gone. The API accepts the result. Half of all edits take in the ports and what leads to them.
func (g *Generator) Edit(app *pb.AppService) *pb.AppService {
	g.tb.Helper()
	fields := Fields(app.GetSpec().ProtoReflect().Descriptor())
	named := app.GetSpec().ProtoReflect().Descriptor().Fields().ByJSONName
	for range 1000 {
		next, donor := proto.CloneOf(app), g.donor().GetSpec().ProtoReflect()
		changed := []protoreflect.FieldDescriptor{pick(g, fields), pick(g, fields)}
		for _, name := range pick(g, [][]string{nil, nil, nil, {"jobs"}, {"ports"}, {"ports", "routes"}, {"ports", "routes", "service"}, {"ports", "routes", "service"}}) {
			changed = append(changed, named(name))
		}
		for _, field := range changed {
			if next.GetSpec().ProtoReflect().Clear(field); donor.Has(field) {
				next.GetSpec().ProtoReflect().Set(field, donor.Get(field))
			}
		}
		next.Spec.Selector = app.GetSpec().GetSelector() // It never changes.
		if !proto.Equal(app, next) && Check(next) == nil {
			return next
		}
	}
	require.FailNow(g.tb, "no edit of the app is valid")
	return nil
}

// RoutedApp returns an app that has routes.
func (g *Generator) RoutedApp() *pb.AppService {
	for {
		if app := g.App(); len(app.GetSpec().GetRoutes()) > 0 {
			return app
		}
	}
}

// donor returns a copy of one of a few dozen apps, as making a new one is slow.
func (g *Generator) donor() *pb.AppService {
	for len(g.donors) < 40 {
		g.donors = append(g.donors, g.App(), g.RoutedApp())
	}
	return proto.CloneOf(pick(g, g.donors))
}
