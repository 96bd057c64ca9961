package egress

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/gatehouse/gatehouse/internal/verb"
)

const maxRedirects = 5

// Client returns a new client on the guard's connections. Each request, a
// redirect too, is judged by its URL and again by the addresses that it would
// dial. A refusal is a *verb.Error inside the client's error.
func (g *Guard) Client() *http.Client {
	return &http.Client{Transport: guardedTransport{g}, CheckRedirect: g.checkRedirect}
}

type guardedTransport struct{ guard *Guard }

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	origin, err := t.guard.check(request.URL)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	if t.guard.allowed[origin] {
		return t.guard.excepted.RoundTrip(request)
	}
	return t.guard.public.RoundTrip(request)
}

func (g *Guard) checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return verb.Errorf(verb.BackendError, "the server redirected more than %d times", maxRedirects)
	}
	if _, err := g.check(next.URL); err != nil {
		return denied("the server redirected to a URL that is refused: %v", err)
	}
	// The client copies the first request's headers to every hop, also to one
	// that a stranger has sent back to the first origin.
	if slices.ContainsFunc(via, func(hop *http.Request) bool { return !SameOrigin(hop.URL, next.URL) }) {
		next.Header = http.Header{}
	}
	return nil
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	first, errFirst := originOf(a)
	second, errSecond := originOf(b)
	return errFirst == nil && errSecond == nil && first == second
}
