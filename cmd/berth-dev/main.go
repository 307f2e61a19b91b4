// Command berth-dev runs all of Berth on one machine, for trying it out.
package main

import (
	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth-dev/internal/dev"
	"berth.dev/berth/internal/daemon"
)

func main() {
	var config dev.Config
	command := &cobra.Command{
		Use: "berth-dev", Args: cobra.NoArgs,
		Long: "Runs Postgres, a Kubernetes control plane with simulated nodes, and Berth's server\n" +
			"and reconciler, all on loopback. The data is kept between runs.",
		RunE: func(command *cobra.Command, _ []string) error {
			return dev.Run(command.Context(), config, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.DataDir, "data-dir", dev.DefaultDataDir(), "where to keep the data")
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:8080", "the address of REST")
	flags.StringVar(&config.GRPCListen, "grpc-listen", "127.0.0.1:9090", "the address of gRPC")
	flags.StringVar(&config.Kubeconfig, "kubeconfig", "", "use this cluster, where real containers run, and install the CRD in it")
	flags.StringVar(&config.PrometheusURL, "prometheus-url", "", "the Prometheus that answers the checks of canaries")
	flags.BoolVar(&config.InfraOnly, "infra-only", false, "start only Postgres and the cluster, for running berthd by hand")
	daemon.Main(command)
}
