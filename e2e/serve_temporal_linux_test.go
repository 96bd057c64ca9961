package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// http2Opening is the preface and an empty SETTINGS frame. A gRPC server that
// admits the client answers with a SETTINGS frame of its own.
const http2Opening = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\x00\x00\x00\x04\x00\x00\x00\x00\x00"

func TestTheEmbeddedTemporalAdmitsNoOtherProcess(t *testing.T) {
	t.Parallel()
	// The gateway is ready before Temporal is. An approval that has run shows that all its ports are open.
	g, client := startBehind(t, upstream.New(t, upstream.Destructive("refund", upstream.Echo)), "approvals: {wait: 0s}\n")
	approval := client.Call("shop_refund", `{}`).Fails(verb.ApprovalPending).ApprovalID
	g.MustRun("approvals", "approve", approval)
	g.AwaitApproval(approval, "applied")
	addresses := listeningAddressesOf(t, g.Server.PID())
	require.Contains(t, addresses, addressOf(g))
	addresses = slices.DeleteFunc(addresses, func(address string) bool { return address == addressOf(g) })
	require.NotEmpty(t, addresses, "Temporal's ports")

	for _, address := range addresses {
		dial := func() net.Conn {
			conn, err := net.Dial("tcp", address)
			require.NoError(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			require.NoError(t, conn.SetDeadline(time.Now().Add(testkit.Patience)))
			return conn
		}
		err := openHTTP2(dial())
		require.Error(t, err, "%s answers in plaintext", address)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)

		asked := false
		err = openHTTP2(tls.Client(dial(), &tls.Config{
			InsecureSkipVerify: true, // the server's certificate exists only in its memory
			NextProtos:         []string{"h2"},
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				asked = true
				return &tls.Certificate{}, nil
			},
		}))
		require.True(t, asked, "%s asks for no certificate: %v", address, err)
		require.Error(t, err, "%s answers a client that has no certificate", address)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	}
	require.Empty(t, dataFilesWith(t, g, "PRIVATE KEY"))
}

// openHTTP2 returns nil if the server sends a whole frame header. A TLS alert is shorter.
func openHTTP2(conn net.Conn) error {
	if _, err := io.WriteString(conn, http2Opening); err != nil {
		return err
	}
	_, err := io.ReadFull(conn, make([]byte, 9))
	return err
}

// listeningAddressesOf is where a process listens for TCP, which has to be on 127.0.0.1.
func listeningAddressesOf(t *testing.T, pid int) (addresses []string) {
	t.Helper()
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	require.NoError(t, err)
	open := map[string]bool{}
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil { // it may have closed since
			open[target] = true
		}
	}
	tables, err := filepath.Glob(fmt.Sprintf("/proc/%d/net/tcp*", pid))
	require.NoError(t, err)
	for _, path := range tables {
		table, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range strings.Lines(string(table)) {
			const local, state, inode, listening = 1, 3, 9, "0A"
			fields := strings.Fields(line)
			if fields[state] != listening || !open["socket:["+fields[inode]+"]"] {
				continue
			}
			var port int
			_, err := fmt.Sscanf(fields[local], "0100007F:%X", &port)
			require.NoError(t, err, "listening on %s, which is not 127.0.0.1", fields[local])
			addresses = append(addresses, fmt.Sprintf("127.0.0.1:%d", port))
		}
	}
	return addresses
}
