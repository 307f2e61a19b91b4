// Command watch keeps a copy of every app's state, as a portal would, and prints each change.
//
//	go run ./examples/go/watch
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

var server = flag.String("server", "127.0.0.1:9090", "host and port of the gRPC API")

func main() {
	flag.Parse()
	log.Fatal(watch(context.Background()))
}

func watch(ctx context.Context) error {
	berth, err := client.New(client.Config{Server: *server, Token: os.Getenv("BERTH_TOKEN")})
	if err != nil {
		return err
	}
	defer berth.Close()

	// By uid, since a name can be used again.
	apps := map[string]*pb.AppService{}
	for event, err := range berth.Watch(ctx, &pb.WatchAppServicesRequest{Environment: "-"}) {
		if err != nil {
			return err
		}
		switch app := event.GetAppService(); event.GetType() {
		case pb.WatchAppServicesResponse_CHANGED:
			apps[app.GetUid()] = app
			fmt.Printf("%s is %s (%d apps)\n", app.GetName(), app.GetStatus().GetState(), len(apps))
		case pb.WatchAppServicesResponse_DELETED:
			delete(apps, app.GetUid())
			fmt.Printf("%s is gone (%d apps)\n", app.GetName(), len(apps))
		}
	}
	return nil
}
