package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/gatehouse/gatehouse/internal/verb"
)

// Unanswered is the error of a request that got no answer: OutcomeUnknown for
// a write that may have been sent, and else Unavailable. The reason is logged.
func Unanswered(write, mayBeSent bool, reason error) *verb.Error {
	switch {
	case !mayBeSent:
		return verb.Errorf(verb.Unavailable, "the request was not sent: %v", reason).WithCause(reason)
	case write:
		return verb.Errorf(verb.OutcomeUnknown, "the request was sent, but no answer came: %v", reason).WithCause(reason)
	}
	return verb.Errorf(verb.Unavailable, "no answer came: %v", reason).WithCause(reason)
}

// TurnedAway is the code for a request that the server answered with a refusal
// such as 429. Unavailable would have a write sent again, though the server may
// have passed on that refusal from halfway through its work.
func TurnedAway(write bool) verb.Code {
	if write {
		return verb.BackendError
	}
	return verb.Unavailable
}

// TooLarge is the error of an answer over the limit.
func TooLarge(write bool, limit int64) *verb.Error {
	if write {
		failure := verb.Errorf(verb.LimitExceeded, "the call was carried out, but its result is over the %d bytes of limits.result_bytes", limit)
		failure.Dispatched = true
		return failure.WithRemedy("Don't send it again. Check its effect with a read.")
	}
	return verb.Errorf(verb.LimitExceeded, "the result is over the %d bytes of limits.result_bytes", limit).
		WithRemedy("Ask for less at a time.")
}

// Reason restates a transport's error in words that are safe to show and to
// log. The error's own text may quote the URL, a header or the server.
func Reason(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the host's name could not be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the server's TLS certificate is not trusted, or not valid for its name")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("it was cancelled")
	case errors.Is(err, context.DeadlineExceeded), isNetwork && network.Timeout():
		return errors.New("it timed out")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the server closed the connection")
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the server doesn't speak TLS")
	}
	return errors.New("the connection broke, or the reply was malformed")
}

// Status spells out an HTTP status, without the server's own words for it.
func Status(code int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)))
}
