//go:build tools

package browser_test

import (
	"fmt"
	"html"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/browser"
)

func site(t *testing.T) string {
	pages := http.NewServeMux()
	pages.HandleFunc("/favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	pages.HandleFunc("/form", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!DOCTYPE html><title>Form</title><div style="height: 2000px"></div>
			<button onclick="this.hidden = true; document.forms[0].hidden = false">Open</button>
			<form hidden action="/greet"><input name="name"></form>`)
	})
	pages.HandleFunc("/greet", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!DOCTYPE html><h1>Hello, %s</h1>", html.EscapeString(r.FormValue("name")+r.Header.Get("X-Name")))
	})
	pages.HandleFunc("/strict", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "script-src 'none'")
		fmt.Fprint(w, `<!DOCTYPE html><h1>Strict</h1><script>document.title = "ran"</script>`)
	})
	pages.HandleFunc("/broken", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><img src="%s"><script>console.error("logged"); throw new Error("thrown")</script>`, html.EscapeString(r.FormValue("image")))
	})
	server := httptest.NewServer(pages)
	t.Cleanup(server.Close)
	return server.URL
}

func TestBrowser(t *testing.T) {
	origin, other := site(t), site(t)
	chromium := browser.Start(t)

	// Input, and waits that outlive a navigation.
	tab := chromium.NewTab()
	require.Equal(t, http.StatusOK, tab.Go(origin+"/form"))
	require.Equal(t, "Form", tab.Title())
	tab.Click("button")
	tab.AwaitGone("button")
	tab.Type("input", "Ada")
	tab.Press(browser.Enter)
	tab.AwaitText("h1", "Hello, Ada")
	require.Equal(t, origin+"/greet?name=Ada", tab.URL())
	tab.Do(`setTimeout(() => location = "/form", 200)`)
	tab.Await("button")
	tab.RequireClean(origin)

	// Settings.
	tab.SetViewport(400, 600)
	tab.SetColorScheme("dark")
	tab.AwaitTrue(`matchMedia("(prefers-color-scheme: dark)").matches`)
	tab.Grant("notifications")
	require.Equal(t, "granted", browser.Eval[string](tab, `navigator.permissions.query({name: "notifications"}).then(p => p.state)`))
	path := filepath.Join(t.TempDir(), "page.png")
	tab.Screenshot(path)
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	size, err := png.DecodeConfig(file)
	require.NoError(t, err)
	require.LessOrEqual(t, size.Width, 400)
	require.Greater(t, size.Height, 2000)

	// Profiles.
	tab.Do(`localStorage.setItem("key", "kept")`)
	sibling, stranger := tab.NewTab(), chromium.NewTab()
	stranger.SetHeader("X-Name", "Grace")
	sibling.Go(origin + "/greet")
	stranger.Go(origin + "/greet")
	require.Equal(t, "Hello, Grace", stranger.Text("h1"))
	sibling.AwaitTrue(`localStorage.getItem("key") == "kept"`)
	require.Zero(t, browser.Eval[int](stranger, "localStorage.length"))

	// What goes wrong.
	require.Equal(t, http.StatusNotFound, sibling.Go(origin+"/missing"))
	stranger.Go(origin + "/strict")
	stranger.Await("h1")
	stranger.Go(origin + "/broken?image=" + other + "/missing")
	seen := stranger.Seen()
	require.Len(t, seen.Violations, 1)
	require.Contains(t, strings.Join(seen.Errors, "\n"), "logged")
	require.Contains(t, strings.Join(seen.Exceptions, "\n"), "thrown")
	require.Equal(t, []string{other + "/missing"}, seen.Outside(origin))
}
