package httpapi

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/verb"
)

// build places each argument in the path, the query or the body.
func (r Route) build(base *url.URL, args verb.Args) (target string, body []byte, err error) {
	path, err := r.path(args)
	if err != nil {
		return "", nil, err
	}
	query := joinQueries(base.RawQuery, r.query)
	rest := args.Without(r.params...)
	if r.method != http.MethodGet && r.method != http.MethodDelete {
		body = rest.JSON()
	} else if query, err = extendQuery(query, rest); err != nil {
		return "", nil, err
	}
	origin := url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host}
	target = origin.String() + strings.TrimSuffix(base.EscapedPath(), "/") + path
	if query != "" {
		target += "?" + query
	}
	return target, body, nil
}

func (r Route) path(args verb.Args) (string, error) {
	var path strings.Builder
	path.WriteString(r.literals[0])
	for i, name := range r.params {
		switch args.Values()[name].(type) {
		case string, json.Number, bool:
		default:
			return "", verb.Errorf(verb.InvalidArguments, "%s is required, as a string or a number", name).WithField(name)
		}
		value := plainText(args.Raw(name))
		if !staysInSegment(value) {
			return "", verb.Errorf(verb.InvalidArguments, `%s goes in the URL's path, so it can't be empty, nor have "." or ".." as a part`, name).WithField(name)
		}
		// Unlike PathEscape, this escapes ":" too, with which some APIs name an action.
		path.WriteString(strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		path.WriteString(r.literals[i+1])
	}
	return path.String(), nil
}

// staysInSegment looks between slashes too, although they will be escaped,
// because some proxies decode a path before they resolve its dots.
func staysInSegment(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '/' || r == '\\' })
	return len(parts) > 0 && !slices.Contains(parts, ".") && !slices.Contains(parts, "..")
}

// extendQuery adds arguments to a fixed query. A list repeats its key, and a
// null is left out.
func extendQuery(fixed string, args verb.Args) (string, error) {
	taken, _ := url.ParseQuery(fixed) // pairs that don't parse name no key
	added := url.Values{}
	for _, name := range args.Names() {
		// Many servers ignore case, and read key[] or key[x] as key.
		stem, _, _ := strings.Cut(name, "[")
		for key := range taken {
			if strings.EqualFold(key, name) || strings.EqualFold(key, stem) {
				return "", verb.Errorf(verb.InvalidArguments, "%s is fixed by the settings; leave it out", name).WithField(name)
			}
		}
		var values []json.RawMessage
		if json.Unmarshal(args.Raw(name), &values) != nil {
			values = []json.RawMessage{args.Raw(name)}
		}
		for _, value := range values {
			if string(value) != "null" {
				added.Add(name, plainText(value))
			}
		}
	}
	return joinQueries(fixed, added.Encode()), nil
}

func joinQueries(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "&" + second
}

// plainText is a string's content, and any other value's JSON.
func plainText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
