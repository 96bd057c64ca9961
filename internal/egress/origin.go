package egress

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

var defaultPorts = map[string]uint64{"http": 80, "https": 443}

// ParseOrigin returns the normal form of an entry of egress.allow:
// scheme://host[:port], in lower case and without the scheme's default port.
func ParseOrigin(s string) (string, error) {
	if strings.Contains(s, "*") {
		return "", errors.New("an origin can't have a wildcard; list each one")
	}
	parsed, err := url.Parse(s)
	switch {
	case err != nil || defaultPorts[parsed.Scheme] == 0:
		return "", errors.New("an origin is http:// or https://, a host and perhaps a port, such as http://127.0.0.1:8080")
	case parsed.User != nil:
		return "", errors.New("an origin can't have a user name or password")
	case parsed.Path != "" && parsed.Path != "/" || strings.ContainsAny(s, "?#"):
		return "", errors.New("an origin can't have a path, query or fragment: all of it is allowed")
	}
	return originOf(parsed)
}

func originOf(target *url.URL) (string, error) {
	host, err := normalHost(target.Hostname())
	if err != nil {
		return "", err
	}
	origin := target.Scheme + "://" + host
	if target.Port() == "" {
		return origin, nil
	}
	port, err := strconv.ParseUint(target.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("the port must be from 1 to 65535")
	}
	if port == defaultPorts[target.Scheme] {
		return origin, nil
	}
	return origin + ":" + strconv.FormatUint(port, 10), nil
}

// maxHostLength is the longest name that DNS has, with its final dot.
const maxHostLength = 254

// normalHost spells a host as net/http dials it.
func normalHost(host string) (string, error) {
	var err error
	if strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		host, err = idna.Lookup.ToASCII(host)
	}
	if err != nil || host == "" || len(host) > maxHostLength {
		return "", errors.New("the host is missing or malformed")
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		return "[" + address.String() + "]", nil
	}
	if strings.Contains(host, ":") {
		return "", errors.New("the host is malformed")
	}
	return strings.ToLower(host), nil
}
