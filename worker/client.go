// Package worker connects to Temporal, and runs Gatehouse's workflows and
// activities on it.
package worker

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/gatehouse/gatehouse/internal/config"
)

// Target is a Temporal to connect to.
type Target struct {
	Address, Namespace string
	TLS                *tls.Config
	APIKey             string
}

// Outside returns the Temporal that the settings name.
func Outside(settings *config.Settings) (Target, error) {
	given := settings.Temporal
	target := Target{Address: given.Address, Namespace: cmp.Or(given.Namespace, client.DefaultNamespace), APIKey: given.APIKey}
	if !given.TLS.Enabled && given.APIKey == "" {
		return target, nil
	}
	target.TLS = &tls.Config{ServerName: given.TLS.ServerName, MinVersion: tls.VersionTLS12}
	if path := settings.Path(given.TLS.CAFile); path != "" {
		roots, err := os.ReadFile(path)
		if err != nil {
			return target, fmt.Errorf("temporal.tls.ca_file: %w", err)
		}
		if target.TLS.RootCAs = x509.NewCertPool(); !target.TLS.RootCAs.AppendCertsFromPEM(roots) {
			return target, fmt.Errorf("temporal.tls.ca_file: %s has no PEM certificate", path)
		}
	}
	if given.TLS.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(settings.Path(given.TLS.CertFile), settings.Path(given.TLS.KeyFile))
		if err != nil {
			return target, fmt.Errorf("temporal.tls.cert_file and key_file: %w", err)
		}
		target.TLS.Certificates = []tls.Certificate{pair}
	}
	return target, nil
}

// Connect returns a client that connects when it is first used, so that a
// gateway can start while Temporal is down.
func Connect(target Target) (client.Client, error) {
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 200*time.Millisecond, 2*time.Second
	options := client.Options{
		HostPort: target.Address, Namespace: target.Namespace,
		Logger: log.NewStructuredLogger(slog.New(warningsOnly{slog.Default().Handler()})),
		ConnectionOptions: client.ConnectionOptions{
			TLS:         target.TLS,
			DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 5 * time.Second})},
		},
	}
	if target.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(target.APIKey)
	}
	return client.NewLazyClient(options)
}

// warningsOnly keeps the SDK's routine messages out of the gateway's log.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

func (w warningsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningsOnly{w.Handler.WithAttrs(attrs)}
}
