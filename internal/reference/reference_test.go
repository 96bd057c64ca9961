package reference

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func TestSettingsAreListedByPath(t *testing.T) {
	type door struct {
		Width int `yaml:"width" doc:"In metres."`
	}
	type house struct {
		Name  string           `yaml:"name" doc:"What it is called."`
		Front door             `yaml:"front"`
		Doors map[string]*door `yaml:"doors"`
	}
	page, err := settingsOf(reflect.ValueOf(house{Front: door{Width: 2}}))
	require.NoError(t, err)
	require.Equal(t, []*section{
		{Keys: []setting{{Key: "name", Type: "text", Doc: "What it is called."}}},
		{Path: "front", Keys: []setting{{Key: "width", Type: "integer", Default: "2", Doc: "In metres."}}},
		{Path: "doors.NAME", Keys: []setting{{Key: "width", Type: "integer", Doc: "In metres."}}},
	}, page.Sections)
}

func TestASettingNeedsADescription(t *testing.T) {
	type door struct {
		Width int `yaml:"width"`
	}
	type house struct {
		Doors map[string]door `yaml:"doors"`
	}
	_, err := settingsOf(reflect.ValueOf(house{}))
	require.ErrorContains(t, err, "doors.NAME.width has no description")
}

func TestCommandsAndFlagsNeedDescriptions(t *testing.T) {
	run := func(*cobra.Command, []string) {}
	root, open := &cobra.Command{Use: "house"}, &cobra.Command{Use: "open", Short: "Open it", Run: run}
	open.Flags().Bool("wide", false, "")
	root.AddCommand(open, &cobra.Command{Use: "shut", Run: run})

	_, err := Files(root)
	require.ErrorContains(t, err, "--wide of `house open` has no description")
	require.ErrorContains(t, err, "`house shut` has no description")
}

func TestEveryErrorCodeIsExplained(t *testing.T) {
	source, err := parser.ParseFile(token.NewFileSet(), "../verb/error.go", nil, 0)
	require.NoError(t, err)
	var declared, explained []string
	for node := range ast.Preorder(source) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == "Code" {
				declared = append(declared, strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))
			}
		}
	}
	for _, entry := range errorCodes {
		explained = append(explained, string(entry.Code))
	}
	require.ElementsMatch(t, declared, explained)
}
