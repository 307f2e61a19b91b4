// Command terraform-provider-berth lets Terraform and OpenTofu manage what Berth's API does.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"berth.dev/berth/integrations/terraform/internal/provider"
)

func main() {
	if err := providerserver.Serve(context.Background(), provider.New, providerserver.ServeOpts{Address: "berth.dev/berth/berth"}); err != nil {
		log.Fatal(err)
	}
}
