package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func literal(raw string) value { return value{Kind: "literal", Text: raw} }

func listOf(item string, count int) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}

func TestAValueKeepsItsOrderDigitsAndTypes(t *testing.T) {
	laid := valueOf([]byte(`{"z":9007199254740993,"a":[1.10,1e400,"1",null,{},[]],"\u003c":"two\nlines"}`))
	require.Equal(t, "object", laid.Kind)
	require.Equal(t, []member{
		{"z", literal("9007199254740993")},
		{"a", value{Kind: "array", Rest: []member{}, Members: []member{
			{"0", literal("1.10")}, {"1", literal("1e400")}, {"2", value{Kind: "string", Text: "1"}},
			{"3", literal("null")}, {"4", literal("{}")}, {"5", literal("[]")},
		}}},
		{"<", value{Kind: "string", Text: "two\nlines"}},
	}, laid.Members)
}

func TestALongListIsFolded(t *testing.T) {
	laid := valueOf([]byte(listOf("7", foldMembers+1)))
	require.Len(t, laid.Members, foldMembers)
	require.Equal(t, []member{{fmt.Sprint(foldMembers), literal("7")}}, laid.Rest)
}

// measure counts a layout's members, and the sevens in its texts.
func measure(laid value) (members, sevens int) {
	sevens = strings.Count(laid.Text, "7")
	for _, each := range append(laid.Members, laid.Rest...) {
		inner, found := measure(each.Value)
		members, sevens = members+inner+1, sevens+found
	}
	return members, sevens
}

func TestAHugeValueIsBoundedButWhole(t *testing.T) {
	for _, raw := range []string{
		listOf("7", maxValues), listOf("7", maxValues+1), listOf("7", 250_000), listOf(listOf("7", 500), 500),
		strings.Repeat("[7,", 64) + listOf("7", 100_000) + strings.Repeat("]", 64),
	} {
		members, sevens := measure(valueOf([]byte(raw)))
		require.LessOrEqual(t, members, maxValues)
		require.Equal(t, strings.Count(raw, "7"), sevens)
	}
}

func TestHoldsHidden(t *testing.T) {
	for raw, hidden := range map[string]bool{
		`{"a":["two\nlines\t",1,null]}`: false,
		`{"a":"\\u200b"}`:               false,
		`{"a":[{"b":"\u200b"}],"c":1}`:  true,
		`{"\u202e":1}`:                  true,
	} {
		require.Equal(t, hidden, holdsHidden(gjson.Parse(raw)), raw)
	}
}

func TestInline(t *testing.T) {
	for args, shown := range map[string]string{
		``:                                  "",
		`{}`:                                "",
		`{"n":9007199254740993,"to":"ann"}`: `n: 9007199254740993, to: "ann"`,
		`{"body":{"bytes":2048}}`:           "body: ‹2.0 KiB›",
		`{"a":{"bytes":1,"b":2}}`:           `a: {"bytes":1,"b":2}`,
		`{"a":{"bytes":"1"}}`:               `a: {"bytes":"1"}`,
	} {
		require.Equal(t, shown, inline([]byte(args)), args)
	}
	require.Len(t, []rune(inline([]byte(`{"a":`+listOf("7", 100_000)+`,"b":1}`))), excerptCharacters+1)
}
