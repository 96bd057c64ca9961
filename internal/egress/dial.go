package egress

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/gatehouse/gatehouse/internal/backends/outbound"
)

// minDialShare is the least time that one of a host's addresses gets.
const minDialShare = 2 * time.Second

// dial resolves the host once, and connects to the very addresses that it
// checked. One address that isn't permitted refuses them all.
func (n Network) dial(ctx context.Context, hostPort string, permitted func(netip.Addr) bool) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, outbound.ConnectTimeout)
	defer cancel()
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addresses, err := n.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		if !permitted(address) {
			// Naming the address would let an agent map the private network.
			return nil, denied("%s resolves to an address that is not public", host)
		}
	}
	share := max(outbound.ConnectTimeout/time.Duration(len(addresses)), minDialShare)
	for _, address := range addresses {
		var conn net.Conn
		attempt, cancel := context.WithTimeout(ctx, share)
		conn, err = n.Dialer.DialContext(attempt, "tcp", net.JoinHostPort(address.String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// resolve returns at least one address.
func (n Network) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, nil
	}
	answers, err := n.Resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if len(answers) == 0 {
		return nil, &net.DNSError{Err: "no addresses", Name: host, IsNotFound: true}
	}
	addresses := make([]netip.Addr, len(answers))
	for i, answer := range answers {
		addresses[i] = answer.Unmap() // Go's resolver may give an IPv4 answer in its IPv6 form
	}
	return addresses, nil
}
