// Package outbound is what the backends share about sending a request: a
// connection pool, knowing whether the request left, and saying what went wrong
// without giving a secret away.
package outbound

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// ConnectTimeout bounds a dial, and again a TLS handshake.
	ConnectTimeout = 10 * time.Second
	// idleTimeout is under the 5 s after which Node and uvicorn hang up. A
	// write that crosses the server's hang-up would have an unknown outcome.
	idleTimeout = 4 * time.Second
)

// NewTransport returns a connection pool that honours the proxy variables. It
// speaks only HTTP/1.1: the HTTP/2 client resends any request after some resets.
func NewTransport() *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Protocols:              &protocols,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: ConnectTimeout}).DialContext,
		TLSHandshakeTimeout:    ConnectTimeout,
		MaxIdleConns:           1024,
		MaxIdleConnsPerHost:    512,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

// NoRedirects, as a client's CheckRedirect, makes a redirect the answer.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// ForbidResend keeps a transport from NewTransport from sending the request
// again when a reused connection breaks, as it does for one that looks idempotent.
func ForbidResend(request *http.Request) {
	// net/http looks for these under their canonical spelling only.
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := request.Header[name]; ok {
			delete(request.Header, name)
			request.Header[strings.ToLower(name)] = values
		}
	}
	switch request.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		// A body that can't be rewound rules a resend out. An empty one
		// doesn't show on the wire.
		request.GetBody = nil
		if request.Body == nil || request.Body == http.NoBody {
			request.Body = io.NopCloser(strings.NewReader(""))
		}
	}
}

// Delivery records whether a request may have reached its server.
type Delivery struct{ sent atomic.Bool }

// Trace returns the context with which to make the request.
func (d *Delivery) Trace(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { d.sent.Store(true) },
	})
}

// Set records the answer for a request that doesn't travel over HTTP.
func (d *Delivery) Set(mayBeSent bool) { d.sent.Store(mayBeSent) }

// MayBeSent is false only when it is certain that nothing was sent.
func (d *Delivery) MayBeSent() bool { return d.sent.Load() }
