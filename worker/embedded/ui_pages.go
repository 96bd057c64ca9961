package embedded

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"

	"github.com/gatehouse/gatehouse/internal/temporalui"
)

// The UI shares its origin with the console, whose storage holds a credential.
// So nothing here may run a script that we didn't ship, or reach another host.
const (
	policyHeader = "Content-Security-Policy"
	// inertPolicy is for whatever isn't a page, should a browser open it as one.
	inertPolicy = "default-src 'none'; frame-ancestors 'none'; sandbox"
	// pagePolicy takes the hashes of the inline scripts. The UI makes styles as it runs.
	pagePolicy = "default-src 'none'; script-src 'self' %s; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
		"media-src 'self'; manifest-src data:; connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// markdownPolicy narrows upstream's, which applies too and alone knows the
	// style's nonce. The page reads the frame's height, so they share an origin.
	markdownPolicy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; sandbox allow-same-origin"
)

var (
	//go:embed ui_saved_view.js
	saveView string

	policyElement = regexp.MustCompile(`<meta http-equiv="content-security-policy"[^>]*>`)
	inlineScript  = regexp.MustCompile(`(?s)<script>(.*?)</script>`)
)

func setSafeHeaders(header http.Header) {
	header.Set(policyHeader, inertPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

func routePages(router *echo.Echo) error {
	assets, err := ui.Assets()
	if err != nil {
		return err
	}
	assets = echo.MustSubFS(assets, "local")
	index, policy, err := indexPage(assets)
	if err != nil {
		return err
	}
	files := echo.WrapHandler(http.FileServerFS(assets))
	router.GET("/favicon.ico", files)
	router.GET("/_app/version.json", files)
	router.GET("/_app/immutable/*", func(c echo.Context) error {
		c.Response().Header().Set("Cache-Control", "private, max-age=31536000, immutable")
		return files(c)
	}, middleware.Gzip())
	router.GET("/render", markdownFrame())
	router.GET("/*", func(c echo.Context) error {
		c.Response().Header().Set(policyHeader, policy)
		return c.HTML(http.StatusOK, index)
	})
	return nil
}

// indexPage moves the UI's one page under our path. Upstream can too, but then drops its policy.
func indexPage(assets fs.FS) (page, policy string, err error) {
	original, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return "", "", err
	}
	const base = `base: ""`
	if !strings.Contains(string(original), base) {
		return "", "", errors.New("this version's index.html doesn't set its base path in the way that Gatehouse knows")
	}
	view, err := json.Marshal([]string{Namespace, temporalui.WaitingApprovalsName, temporalui.WaitingApprovalsQuery})
	if err != nil {
		return "", "", err
	}
	page = strings.NewReplacer(
		base, `base: "`+temporalui.EmbeddedPath+`"`,
		`"/_app/`, `"`+temporalui.EmbeddedPath+`/_app/`,
		"</head>", fmt.Sprintf(`<script>(%s)(...%s)</script><link rel="icon" href="%s/favicon.ico"></head>`, saveView, view, temporalui.EmbeddedPath),
	).Replace(policyElement.ReplaceAllString(string(original), ""))

	var hashes []string
	for _, script := range inlineScript.FindAllStringSubmatch(page, -1) {
		sum := sha256.Sum256([]byte(script[1]))
		hashes = append(hashes, "'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'")
	}
	return page, fmt.Sprintf(pagePolicy, strings.Join(hashes, " ")), nil
}

// markdownFrame shows a summary or details, which it takes from its own URL.
// Upstream lets HTML through, and no policy stops <link rel=preconnect>, so
// here that is text.
func markdownFrame() echo.HandlerFunc {
	upstream := echo.New()
	route.SetRenderRoute(upstream, "/")
	return func(c echo.Context) error {
		request := c.Request().Clone(c.Request().Context())
		query := request.URL.Query()
		query.Set("content", strings.ReplaceAll(query.Get("content"), "<", "&#60;")) // its parser knows no &lt;
		request.URL.RawQuery = query.Encode()
		c.Response().Before(func() { c.Response().Header().Add(policyHeader, markdownPolicy) })
		upstream.ServeHTTP(c.Response(), request)
		return nil
	}
}
