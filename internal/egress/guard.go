// Package egress guards requests whose destination an agent picks. It lets
// through HTTPS to public addresses, and the origins that the operator allows.
package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"code.dny.dev/ssrf"

	"github.com/gatehouse/gatehouse/internal/backends/outbound"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// Resolver finds a host's addresses, as *net.Resolver does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Dialer connects to an address, as *net.Dialer does. It is never given a name.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Network is how a Guard reaches the world.
type Network struct {
	Resolver Resolver
	Dialer   Dialer
	// Roots are the trusted authorities. Nil means the system's.
	Roots *x509.CertPool
}

// Guard judges destinations, and makes the connections to those that pass.
type Guard struct {
	allowed map[string]bool
	network Network
	// The pools are apart, so that a connection made under an exception never
	// serves another origin.
	public, excepted *http.Transport
}

var ranges = ssrf.New(ssrf.WithAnyPort())

// New returns a Guard with exceptions for the given origins.
func New(allow []string) (*Guard, error) {
	return NewOn(Network{Resolver: net.DefaultResolver, Dialer: &net.Dialer{}}, allow)
}

// NewOn is New on a network other than the system's.
func NewOn(network Network, allow []string) (*Guard, error) {
	g := &Guard{allowed: make(map[string]bool, len(allow)), network: network}
	for i, entry := range allow {
		origin, err := ParseOrigin(entry)
		if err != nil {
			return nil, fmt.Errorf("egress.allow[%d]: %w", i, err)
		}
		g.allowed[origin] = true
	}
	g.public, g.excepted = g.newPool(isPublic), g.newPool(netip.Addr.IsValid)
	return g, nil
}

func (g *Guard) newPool(permitted func(netip.Addr) bool) *http.Transport {
	pool := outbound.NewTransport()
	pool.Proxy = nil // the guard would see only the proxy's address
	pool.TLSClientConfig = &tls.Config{RootCAs: g.network.Roots}
	pool.DialContext = func(ctx context.Context, _, hostPort string) (net.Conn, error) {
		return g.network.dial(ctx, hostPort, permitted)
	}
	return pool
}

// Check judges a URL without touching the network, so a name that passes may
// still be refused once it is resolved. The error is a *verb.Error. The origin
// comes with an EgressDenied too, for the record.
func (g *Guard) Check(rawURL string) (origin string, err error) {
	target, err := url.Parse(rawURL)
	if err != nil {
		return "", invalidURL("it can't be parsed")
	}
	return g.check(target)
}

func (g *Guard) check(target *url.URL) (string, error) {
	if target.Scheme == "" {
		return "", invalidURL("it must start with https://")
	}
	origin, err := originOf(target)
	// Audit keeps the origin in clear, and another scheme's could be any text.
	if defaultPorts[target.Scheme] == 0 {
		return "", denied("only https:// URLs are allowed")
	} else if err != nil {
		return "", invalidURL(err.Error())
	}
	literal, notLiteral := netip.ParseAddr(target.Hostname())
	switch {
	case g.allowed[origin]:
	case target.Scheme != "https":
		return origin, denied("only https:// URLs are allowed")
	case notLiteral == nil && !isPublic(literal):
		return origin, denied("%s is not a public address", literal)
	}
	// To a person who approves it, https://bank.example@evil.example reads as the bank.
	if target.User != nil {
		return "", invalidURL("it has a user name or password; use an Authorization header")
	}
	return origin, nil
}

// Close closes the idle connections.
func (g *Guard) Close() {
	g.public.CloseIdleConnections()
	g.excepted.CloseIdleConnections()
}

func isPublic(address netip.Addr) bool { return address.IsValid() && ranges.SafeAddr(address) == nil }

func invalidURL(why string) *verb.Error {
	return verb.Errorf(verb.InvalidArguments, "url is not a usable URL: %s", why).WithField("url")
}

func denied(format string, args ...any) *verb.Error {
	return verb.Errorf(verb.EgressDenied, format, args...).
		WithRemedy("Use an https:// URL on the public internet, or ask the operator to add the origin to egress.allow.")
}
