//go:build tools

package browser

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// Tab is one page. Its selectors are CSS. Use it from the test's goroutine.
type Tab struct {
	t       testing.TB
	ctx     context.Context
	seen    *observations
	headers network.Headers
}

func newTab(t testing.TB, parent context.Context, options ...chromedp.ContextOption) *Tab {
	t.Helper()
	seen := &observations{}
	ctx, closeTab := chromedp.NewContext(parent, append(options, chromedp.WithListener(seen.note))...)
	t.Cleanup(closeTab)
	require.NoError(t, open(ctx, closeTab), "opening a tab")
	tab := &Tab{t: t, ctx: ctx, seen: seen, headers: network.Headers{}}
	// Each tab acts as the one in front, so that none is throttled.
	call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	return tab
}

// open starts a browser or a tab. That lives as long as the context of its
// first action, which therefore can't carry a deadline.
func open(ctx context.Context, cancel context.CancelFunc) error {
	defer time.AfterFunc(testkit.Patience, cancel).Stop()
	return chromedp.Do(ctx)
}

// NewTab opens another tab with this one's cookies, storage and permissions.
func (tab *Tab) NewTab() *Tab {
	tab.t.Helper()
	return newTab(tab.t, tab.ctx)
}

// Go loads a URL, follows its redirects, and returns the last HTTP status.
// To change only the fragment of the current URL, set location with Eval.
func (tab *Tab) Go(url string) int {
	tab.t.Helper()
	return int(run(tab, "loading "+url, chromedp.NavigateResponse(url)).Status)
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	run(tab, "reloading", chromedp.Reload())
}

// SetHeader adds a header to every request that this tab makes from now on.
func (tab *Tab) SetHeader(name, value string) {
	tab.t.Helper()
	tab.headers[name] = value
	call(tab, network.SetExtraHTTPHeaders, network.SetExtraHTTPHeadersParams{Headers: tab.headers})
}

// SetViewport sets the page's size, in CSS pixels.
func (tab *Tab) SetViewport(width, height int) {
	tab.t.Helper()
	run(tab, "setting the viewport", chromedp.EmulateViewport(int64(width), int64(height)))
}

// SetColorScheme sets prefers-color-scheme, to "light" or "dark".
func (tab *Tab) SetColorScheme(scheme string) {
	tab.t.Helper()
	call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
}

// SetTimeZone sets the page's own, such as "Asia/Tokyo". It starts as UTC.
func (tab *Tab) SetTimeZone(name string) {
	tab.t.Helper()
	call(tab, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
}

// Grant gives every origin a permission, such as "notifications", in this tab
// and those that share its cookies.
func (tab *Tab) Grant(permission string) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, testkit.Patience)
	defer cancel()
	_, err := chromedp.CallBrowser(ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: permission}, Setting: browser.PermissionSettingGranted,
		BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
	})
	require.NoError(tab.t, err, "granting %s", permission)
}

func run[T any](tab *Tab, what string, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, testkit.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("%s: %v\n%s", what, err, tab.describe())
	}
	return result
}

func call[P, R any](tab *Tab, command cdp.Command[P, R], params P) R {
	tab.t.Helper()
	return run(tab, command.Method, func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, command, params)
	})
}
