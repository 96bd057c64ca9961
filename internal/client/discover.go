package client

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/gatehouse/gatehouse/internal/datadir"
)

const proofTimeout = 5 * time.Second

// Discover returns a client, as the owner, for the server that last started on
// a data directory. Each of its connections is proved before it is used, so a
// process that has taken the port since never sees a credential.
func Discover(dir datadir.Dir) (*Client, error) {
	server, err := dir.Server()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &AbsentError{dir, "no server has started there"}
	} else if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: proofTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, &AbsentError{dir, "nothing answers at " + address}
		}
		if !proved(conn, server) {
			_ = conn.Close()
			return nil, &AbsentError{dir, "what answers at " + address + " did not prove to be its server"}
		}
		return conn, nil
	}
	transport := &http.Transport{DialContext: dial, MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute}
	return &Client{URL: server.URL, Token: server.OwnerCredential(), HTTP: withoutRedirects(transport)}, nil
}

// proved challenges the far end of a new connection, and leaves it ready for
// the next request.
func proved(conn net.Conn, server datadir.Server) bool {
	challenge := rand.Text()
	request, err := http.NewRequest(http.MethodGet, server.URL+"/healthz", nil)
	if err != nil {
		return false
	}
	request.Header.Set(datadir.ChallengeHeader, challenge)
	if conn.SetDeadline(time.Now().Add(proofTimeout)) != nil || request.Write(conn) != nil {
		return false
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 4096)), request)
	if err != nil {
		return false
	}
	// Closing reads the body to its end.
	if response.Body.Close() != nil || conn.SetDeadline(time.Time{}) != nil {
		return false
	}
	wanted := server.Proof(challenge, conn.RemoteAddr().String(), conn.LocalAddr().String())
	return hmac.Equal([]byte(response.Header.Get(datadir.ProofHeader)), []byte(wanted))
}
