package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

var (
	ctx   = context.Background()
	berth *client.Client
)

// A projected service account token is replaced while the program runs.
func ExampleConfig_tokenSource() {
	berth, err := client.New(client.Config{
		Server: "berth.example.com:443",
		TokenSource: func(context.Context) (string, error) {
			token, err := os.ReadFile("/var/run/secrets/berth/token")
			return strings.TrimSpace(string(token)), err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer berth.Close()
}

func ExampleClient_ApplyAndWait() {
	app, err := berth.ApplyAndWait(ctx, &pb.ApplyAppServiceRequest{
		Environment:  "dev",
		AppServiceId: "web",
		AppService:   &pb.AppService{Spec: &pb.AppServiceSpec{Image: "nginx:1.27"}},
	})
	switch {
	case errors.Is(err, client.ErrSuperseded):
		fmt.Println("someone else has deployed since")
	case err != nil:
		log.Fatal(err)
	default:
		fmt.Println("ready at", app.GetStatus().GetAddresses())
	}
}

func ExampleClient_Apps() {
	for app, err := range berth.Apps(ctx, &pb.ListAppServicesRequest{Environment: "-", Filter: "state = FAILED"}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(app.GetName())
	}
}

func ExampleError() {
	_, err := berth.ScaleAppService(ctx, &pb.ScaleAppServiceRequest{Environment: "prod", AppServiceId: "web", Replicas: new(int32(1))})
	if errors.Is(err, client.ErrNotFound) {
		fmt.Println("deploy it first")
	} else if failure, ok := errors.AsType[*client.Error](err); ok {
		for _, violation := range failure.Violations {
			fmt.Println(violation.GetField(), violation.GetDescription())
		}
	}
}
