//go:build tools

package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Seen is what a tab has reported since it opened, over all its pages and
// their frames of the same site.
type Seen struct {
	// Errors are calls of console.error and the browser's own errors, such as
	// a request that failed or was answered with 400 or more.
	Errors []string
	// Exceptions are those that nothing caught, and unhandled rejections.
	Exceptions []string
	// Violations are what a content security policy refused.
	Violations []string
	// Requests are the URLs asked for, with those of WebSockets.
	Requests []string
}

// Problems are the errors, exceptions and violations together.
func (s Seen) Problems() []string { return slices.Concat(s.Errors, s.Exceptions, s.Violations) }

// Outside are the requests to anywhere but an origin such as "http://127.0.0.1:8420".
func (s Seen) Outside(origin string) []string {
	inside := []string{origin + "/", "ws" + strings.TrimPrefix(origin, "http") + "/", "blob:" + origin + "/", "data:", "about:"}
	return slices.DeleteFunc(slices.Clone(s.Requests), func(url string) bool {
		return slices.ContainsFunc(inside, func(prefix string) bool { return strings.HasPrefix(url, prefix) })
	})
}

// Seen returns everything up to now.
func (tab *Tab) Seen() Seen {
	tab.t.Helper()
	tab.Do("0") // events come in order, so the answer follows all earlier ones
	return tab.seen.snapshot()
}

// RequireClean fails the test if the tab has had a problem, or a request has left the origin.
func (tab *Tab) RequireClean(origin string) {
	tab.t.Helper()
	seen := tab.Seen()
	require.Empty(tab.t, seen.Problems(), "the page had problems")
	require.Empty(tab.t, seen.Outside(origin), "requests left %s", origin)
}

// describe says what the page shows, to explain a failure.
func (tab *Tab) describe() string {
	ctx, cancel := context.WithTimeout(tab.ctx, 5*time.Second)
	defer cancel()
	shown, err := chromedp.Run(ctx, chromedp.Evaluate[string](`location.href + " shows:\n" + document.body?.innerText.slice(0, 4000)`))
	if err != nil {
		shown = "The page can't be read: " + err.Error()
	}
	return fmt.Sprintf("%s\nProblems: %q", shown, tab.seen.snapshot().Problems())
}

type observations struct {
	mu   sync.Mutex
	seen Seen
}

func (o *observations) snapshot() Seen {
	o.mu.Lock()
	defer o.mu.Unlock()
	return Seen{slices.Clone(o.seen.Errors), slices.Clone(o.seen.Exceptions), slices.Clone(o.seen.Violations), slices.Clone(o.seen.Requests)}
}

func (o *observations) note(event any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		o.seen.Requests = append(o.seen.Requests, event.Request.URL)
	case *network.EventWebSocketCreated:
		o.seen.Requests = append(o.seen.Requests, event.URL)
	case *runtime.EventExceptionThrown:
		o.seen.Exceptions = append(o.seen.Exceptions, event.ExceptionDetails.Text+" "+show(event.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		if event.Type == runtime.ConsoleAPICalledTypeError {
			o.seen.Errors = append(o.seen.Errors, show(event.Args...))
		}
	case *log.EventEntryAdded:
		switch text := strings.TrimSpace(event.Entry.Text + " " + event.Entry.URL); {
		case strings.Contains(text, "Content Security Policy"):
			o.seen.Violations = append(o.seen.Violations, text)
		case event.Entry.Level == log.EntryLevelError:
			o.seen.Errors = append(o.seen.Errors, text)
		}
	}
}

func show(values ...*runtime.RemoteObject) string {
	var shown []string
	for _, value := range values {
		if value != nil {
			shown = append(shown, cmp.Or(value.Description, string(value.Value)))
		}
	}
	return strings.Join(shown, " ")
}
