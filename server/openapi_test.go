package server

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
)

// pathVariable matches one in gin's, OpenAPI's or a template's notation.
var pathVariable = regexp.MustCompile(`:\w+|\{+[^}]*\}+`)

func routeKey(method, path string) string {
	return strings.ToUpper(method) + " " + pathVariable.ReplaceAllString(path, "*")
}

func describedRoutes(t *testing.T) (routes []string) {
	encoded, err := OpenAPI()
	require.NoError(t, err)
	var document openAPIDocument
	require.NoError(t, json.Unmarshal(encoded, &document))
	for path, operations := range document.Paths {
		for method := range operations {
			routes = append(routes, routeKey(method, path))
		}
	}
	return routes
}

func TestTheDescribedRoutesAreThoseServed(t *testing.T) {
	var served []string
	for _, route := range start(t, "").http.Handler.(*gin.Engine).Routes() {
		if strings.HasPrefix(route.Path, "/api") {
			served = append(served, routeKey(route.Method, route.Path))
		}
	}
	require.NotEmpty(t, served)
	require.ElementsMatch(t, served, describedRoutes(t))
}

func TestWhateverTheConsolePostsToIsDescribed(t *testing.T) {
	described, files, found := describedRoutes(t), os.DirFS("console"), 0
	target := regexp.MustCompile(`(?:data-post=|\bpost\()"([^"]*)"`)
	require.NoError(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		for _, match := range target.FindAllStringSubmatch(string(text), -1) {
			require.Contains(t, described, routeKey("POST", api.Prefix+match[1]), name)
			found++
		}
		return err
	}))
	require.NotZero(t, found)
}
