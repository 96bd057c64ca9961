package server

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/gatehouse/gatehouse/internal/config"
)

// Listen binds a `listen` setting. For port 0 it first tries lastPort, so that
// clients that were given the address keep working after a restart.
func Listen(setting string, lastPort uint16) (net.Listener, error) {
	parsed, err := config.ParseListen(setting)
	if err != nil {
		return nil, err
	}
	address, err := parsed.Resolve()
	if err != nil {
		return nil, err
	}
	if address.Port() == 0 && lastPort != 0 {
		if listener, err := net.Listen("tcp", netip.AddrPortFrom(address.Addr(), lastPort).String()); err == nil {
			return listener, nil
		}
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("%w; choose another with --listen", err)
	}
	return listener, nil
}
