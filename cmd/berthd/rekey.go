package main

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"berth.dev/berth/store"
	"berth.dev/berth/store/keyring"
)

func rekeyCommand() *cobra.Command {
	var databaseURL, keyFile string
	var acceptLoss bool
	command := &cobra.Command{
		Use: "rekey", Short: "Encrypt all secrets with the last key of the key file, while servers run", Args: cobra.NoArgs,
		Long: "Encrypts all secrets with the last key of the key file, while servers run. Give every server\n" +
			"that file first. Afterwards, the other keys are needed only for older backups.",
		RunE: func(command *cobra.Command, _ []string) error {
			switch {
			case databaseURL == "":
				return errNoDatabase
			case keyFile == "":
				return errors.New("set --secret-key-file or BERTH_SECRET_KEY_FILE")
			}
			keys, err := keyring.Load(keyFile)
			if err != nil {
				return fmt.Errorf("--secret-key-file: %w", err)
			}
			moved, lost, err := store.Rekey(command.Context(), databaseURL, keys, acceptLoss)
			switch {
			case err != nil:
				return err
			case lost > 0 && !acceptLoss:
				return fmt.Errorf("%d values were encrypted again, but %d need a key that the file lacks; add that key, and run this again", moved, lost)
			case lost > 0:
				slog.Warn("some values need a key that the file lacks; they are kept, and cannot be used until they are set again", "count", lost)
			}
			slog.Info("the newest key is in use", "encrypted_again", moved)
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&databaseURL, "database-url", "", "the Postgres connection string")
	flags.StringVar(&keyFile, "secret-key-file", "", "a file with the key in use and, on its last line, the new one")
	flags.BoolVar(&acceptLoss, "accept-lost-keys", false, "go on although the key in use is lost, so that secrets can be set again")
	return command
}

// loadKeys returns the server's keys, or nil if it has none.
func loadKeys(path string) (*keyring.Ring, error) {
	if path == "" {
		slog.Warn("without --secret-key-file, calls on secrets fail and webhooks' secrets are not encrypted")
		return nil, nil
	}
	keys, err := keyring.Load(path)
	if err != nil {
		return nil, fmt.Errorf("--secret-key-file: %w", err)
	}
	if _, err := keys.Newest(); err != nil {
		slog.Warn("calls on secrets fail until this file has a key; make one with openssl rand -base64 32", "file", path)
	}
	return keys, nil
}
