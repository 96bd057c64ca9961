package egress_test

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/egress"
)

const (
	publicA = "93.184.216.34"
	publicB = "93.184.216.35"
)

// world is a network in memory. Whatever the address, port 443 leads to one
// HTTPS server and any other port to one HTTP server. It opens no socket.
type world struct {
	secure, plain *pipeListener

	mu sync.Mutex
	// dns holds each name's successive answers; the last one repeats.
	dns         map[string][]string
	unreachable string
	dialled     []string
}

func newWorld(t *testing.T, dns map[string][]string, handler http.HandlerFunc, allow ...string) (*world, *egress.Guard) {
	w := &world{secure: newPipeListener(), plain: newPipeListener(), dns: dns}
	secure := &httptest.Server{Listener: w.secure, Config: &http.Server{Handler: handler}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	plain := &httptest.Server{Listener: w.plain, Config: &http.Server{Handler: handler}}
	plain.Start()
	t.Cleanup(plain.Close)
	roots := x509.NewCertPool()
	roots.AddCert(secure.Certificate())
	guard, err := egress.NewOn(egress.Network{Resolver: w, Dialer: w, Roots: roots}, allow)
	require.NoError(t, err)
	t.Cleanup(guard.Close)
	return w, guard
}

func (w *world) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	answers := w.dns[host]
	if len(answers) == 0 {
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	if len(answers) > 1 {
		w.dns[host] = answers[1:]
	}
	var addresses []netip.Addr
	for address := range strings.FieldsSeq(answers[0]) {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	return addresses, nil
}

func (w *world) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dialled = append(w.dialled, address)
	if address == w.unreachable {
		return nil, net.ErrClosed
	}
	listener := w.plain
	if strings.HasSuffix(address, ":443") {
		listener = w.secure
	}
	client, server := net.Pipe()
	listener.conns <- server
	return client, nil
}

func (w *world) dials() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.dialled)
}

type pipeListener struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func newPipeListener() *pipeListener {
	l := &pipeListener{conns: make(chan net.Conn)}
	l.closed, l.close = context.WithCancel(context.Background())
	return l
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { l.close(); return nil }
func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
