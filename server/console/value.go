package console

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
)

const (
	foldMembers = 25
	// maxValues bounds a layout. What is larger is shown as its JSON text.
	maxValues = 2000
)

// value is a JSON value laid out for reading, in its own order and with its own digits.
type value struct {
	// Kind is object, array, string or literal.
	Kind          string
	Text          string
	Members, Rest []member
}

type member struct {
	Name  string
	Value value
}

func valueOf(raw json.RawMessage) value {
	budget := maxValues
	return layOut(gjson.ParseBytes(raw), &budget)
}

func layOut(given gjson.Result, budget *int) value {
	if given.Type == gjson.String {
		return value{Kind: "string", Text: given.Str}
	}
	var names []string
	var inner []gjson.Result
	if given.Type == gjson.JSON {
		given.ForEach(func(name, each gjson.Result) bool {
			names, inner = append(names, name.Str), append(inner, each)
			return len(inner) <= *budget
		})
	}
	if len(inner) == 0 || len(inner) > *budget {
		return value{Kind: "literal", Text: given.Raw}
	}
	*budget -= len(inner)
	laid, members := value{Kind: "object"}, make([]member, len(inner))
	for i, each := range inner {
		if members[i] = (member{names[i], layOut(each, budget)}); given.IsArray() {
			laid.Kind, members[i].Name = "array", strconv.Itoa(i)
		}
	}
	shown := min(len(members), foldMembers)
	laid.Members, laid.Rest = members[:shown], members[shown:]
	return laid
}

// holdsHidden reports whether any name or text in a value has a character that text marks.
func holdsHidden(given gjson.Result) (found bool) {
	if given.Type != gjson.JSON {
		return strings.ContainsFunc(given.Str, hides)
	}
	given.ForEach(func(name, each gjson.Result) bool {
		found = holdsHidden(name) || holdsHidden(each)
		return !found
	})
	return found
}

// inline is audited arguments on one line, with a redacted one as its size.
func inline(args json.RawMessage) string {
	var parts []string
	for name, kept := range gjson.ParseBytes(args).ForEach {
		shown := kept.Raw
		if size := kept.Get("bytes"); kept.Raw == `{"bytes":`+size.Raw+`}` && size.Type == gjson.Number {
			shown = "‹" + humanize.IBytes(size.Uint()) + "›"
		}
		parts = append(parts, name.Str+": "+excerpt(shown))
	}
	return excerpt(strings.Join(parts, ", "))
}
