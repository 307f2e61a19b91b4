package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"berth.dev/berth/store"
)

func migrateCommand() *cobra.Command {
	var databaseURL string
	command := &cobra.Command{
		Use: "migrate", Short: "Bring the database's schema up to date, as a server does when it starts", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if databaseURL == "" {
				return errNoDatabase
			}
			if err := store.Migrate(command.Context(), databaseURL); err != nil {
				return err
			}
			slog.Info("the schema is up to date")
			return nil
		},
	}
	command.Flags().StringVar(&databaseURL, "database-url", "", "the Postgres connection string")
	return command
}
