package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
)

// ListenAddress is a checked `listen` setting. Either Interface or IP is set.
type ListenAddress struct {
	Interface string
	IP        netip.Addr
	Port      uint16
}

var interfaceName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*(\.\d+)?$`)

// ParseListen reads "address:port" or "interface:port", and refuses an address
// that the internet might reach.
func ParseListen(text string) (ListenAddress, error) {
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		return ListenAddress{}, fmt.Errorf("%q is not an address and a port, such as 127.0.0.1:8420", text)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return ListenAddress{}, fmt.Errorf("%q is not a port from 0 to 65535", portText)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	const allowed = "use a loopback or private (RFC 1918) address, or an interface such as eth0:8420"
	ip, err := netip.ParseAddr(host)
	switch ip = ip.Unmap(); {
	case interfaceName.MatchString(host):
		return ListenAddress{Interface: host, Port: uint16(port)}, nil
	case host == "" || ip.IsUnspecified():
		return ListenAddress{}, fmt.Errorf("%q is a wildcard address, which listens on every interface; %s", text, allowed)
	case err != nil:
		return ListenAddress{}, fmt.Errorf("%q is not an IP address; %s", host, allowed)
	case !mayListenOn(ip):
		return ListenAddress{}, fmt.Errorf("%s is a public address; %s", host, allowed)
	}
	return ListenAddress{IP: ip, Port: uint16(port)}, nil
}

// Resolve returns the address to bind: for an interface, its first one that is
// loopback or private.
func (a ListenAddress) Resolve() (netip.AddrPort, error) {
	if a.Interface == "" {
		return netip.AddrPortFrom(a.IP, a.Port), nil
	}
	device, err := net.InterfaceByName(a.Interface)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("this host has no network interface %q", a.Interface)
	}
	addresses, err := device.Addrs()
	if err != nil {
		return netip.AddrPort{}, err
	}
	for _, candidate := range addresses {
		if prefix, err := netip.ParsePrefix(candidate.String()); err == nil && prefix.Addr().Is4() && mayListenOn(prefix.Addr()) {
			return netip.AddrPortFrom(prefix.Addr(), a.Port), nil
		}
	}
	return netip.AddrPort{}, errors.New("the interface " + a.Interface + " has no loopback or private (RFC 1918) address")
}

func mayListenOn(ip netip.Addr) bool { return ip.IsLoopback() || ip.Is4() && ip.IsPrivate() }
