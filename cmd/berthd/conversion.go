package main

import (
	"errors"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/daemon"
	"berth.dev/berth/reconciler/conversion"
)

func conversionCommand() *cobra.Command {
	var listen, certFile, keyFile string
	command := &cobra.Command{
		Use: "conversion-webhook", Short: "Convert AppServices between v1 and v1alpha1 for a cluster's API server", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if certFile == "" || keyFile == "" {
				return errors.New("set --tls-cert-file and --tls-key-file, since Kubernetes calls webhooks only over TLS")
			}
			listener, err := daemon.Listen(command.Context(), "listen", listen)
			if err != nil {
				return err
			}
			return conversion.Serve(command.Context(), listener, certFile, keyFile)
		},
	}
	flags := command.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:9443", "the address of /convert and /healthz")
	flags.StringVar(&certFile, "tls-cert-file", "", "the certificate to serve, in PEM; read again when it changes")
	flags.StringVar(&keyFile, "tls-key-file", "", "its private key, in PEM")
	return command
}
