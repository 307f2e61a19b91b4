// Command deploy runs an image on Berth, and follows it until it is ready.
//
//	go run ./examples/go/deploy -environment dev -app web -image nginx:1.27
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

var (
	server      = flag.String("server", "127.0.0.1:9090", "host and port of the gRPC API")
	environment = flag.String("environment", "dev", "id of the environment")
	id          = flag.String("app", "web", "id of the app")
	image       = flag.String("image", "nginx:1.27", "image to run")
)

func main() {
	flag.Parse()
	if err := deploy(); err != nil {
		log.Fatal(err)
	}
}

func deploy() error {
	berth, err := client.New(client.Config{Server: *server, Token: os.Getenv("BERTH_TOKEN")})
	if err != nil {
		return err
	}
	defer berth.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()

	app, err := berth.ApplyAndWait(ctx, &pb.ApplyAppServiceRequest{
		Environment:  *environment,
		AppServiceId: *id,
		AppService: &pb.AppService{Spec: &pb.AppServiceSpec{
			Image: *image,
			Ports: []*pb.Port{{Name: "http", ContainerPort: 80}},
		}},
	})
	if rollout, ok := errors.AsType[*client.RolloutError](err); ok {
		for _, problem := range rollout.Problems {
			log.Printf("hint for %s: %s", problem.GetReason(), problem.GetHint())
		}
	}
	if err != nil {
		return err
	}
	fmt.Printf("generation %d is ready at %v\n", app.GetGeneration(), app.GetStatus().GetAddresses())
	return nil
}
