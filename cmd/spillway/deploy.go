package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/spillway-sql/spillway/rpc"
)

const probeTimeout = 3 * time.Second

func newCredentialsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "credentials DIR", Short: "Make a cluster's certificates and tokens, unless DIR has them",
		Example: "  spillway credentials ./secrets", Args: cobra.ExactArgs(1),
	}
	hosts := command.Flags().StringSlice("host", nil, "`NAME`[,NAME…] at which clients other than Spillway's reach the cluster, besides localhost")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := rpc.IssueCredentials(args[0], *hosts...); err != nil {
			return err
		}
		_, err := fmt.Fprintf(command.OutOrStdout(), "Servers: --credentials %s\nClients: --credentials %s\n",
			filepath.Join(args[0], rpc.NodeFolder), filepath.Join(args[0], rpc.ClientFolder))
		return err
	}
	return command
}

// newProbeCommand is the health check of an image that has no other program.
func newProbeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "probe URL", Short: "Succeed if a server's /healthz or /readyz does",
		Example: "  spillway probe http://127.0.0.1:7451/readyz", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			response, err := (&http.Client{Timeout: probeTimeout}).Get(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = response.Body.Close() }()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s answers %s", args[0], response.Status)
			}
			return nil
		},
	}
}
