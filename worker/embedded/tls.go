package embedded

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

const serverName = "temporal.gatehouse.internal"

// mutualTLS gives both ends of every connection the same self-signed key, and
// has each accept no other.
type mutualTLS struct{ server, client *tls.Config }

func newMutualTLS() (*mutualTLS, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	// It lives as long as the process, whatever happens to the clock.
	template := &x509.Certificate{
		DNSNames: []string{serverName}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	only := x509.NewCertPool()
	only.AddCert(certificate)
	pair := []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private, Leaf: certificate}}
	return &mutualTLS{
		server: &tls.Config{Certificates: pair, ClientCAs: only, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13},
		client: &tls.Config{Certificates: pair, RootCAs: only, ServerName: serverName, MinVersion: tls.VersionTLS13},
	}, nil
}

func (m *mutualTLS) GetInternodeServerConfig() (*tls.Config, error) { return m.server, nil }
func (m *mutualTLS) GetInternodeClientConfig() (*tls.Config, error) { return m.client, nil }
func (m *mutualTLS) GetFrontendServerConfig() (*tls.Config, error)  { return m.server, nil }
func (m *mutualTLS) GetFrontendClientConfig() (*tls.Config, error)  { return m.client, nil }

func (m *mutualTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) {
	return nil, errors.New("an embedded Temporal has no remote cluster")
}

func (m *mutualTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
