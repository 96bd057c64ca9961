package verb

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestArgumentsKeepTheirDigitsOrderAndText(t *testing.T) {
	args, err := ParseArgs([]byte(` {"z" : 9007199254740993, "a": [1.50, {"y": "<\u00e9>", "b": 1E2}]} `))
	require.NoError(t, err)
	require.Equal(t, `{"z":9007199254740993,"a":[1.50, {"y": "<\u00e9>", "b": 1E2}]}`, string(args.JSON()))
	require.Equal(t, `{"a":[1.50,{"b":1E2,"y":"<é>"}],"z":9007199254740993}`, string(args.Canonical()))

	changed, err := args.With("z", json.RawMessage(`"other"`))
	require.NoError(t, err)
	require.Equal(t, `{"z":"other"}`, string(changed.Without("a").JSON()))
	require.Equal(t, "9007199254740993", string(args.Raw("z")), "the original is unchanged")
}

func TestArgumentsThatCouldBeReadInTwoWaysAreRefused(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels) }
	_, err := ParseArgs([]byte(nested(MaxDepth)))
	require.NoError(t, err)
	for text, want := range map[string]Error{
		`{"to":"a","to":"b"}`:         {Code: InvalidArguments, Field: "to"},
		`{"to":"a","\u0074o":"b"}`:    {Code: InvalidArguments, Field: "to"},
		`{"x":[{"to":"a","to":"b"}]}`: {Code: InvalidArguments, Field: "x.0.to"},
		"{\"x\":\"\xff\"}":            {Code: InvalidArguments, Field: "x"},
		`{"x":"\ud800"}`:              {Code: InvalidArguments, Field: "x"},
		`{"x":[1,`:                    {Code: InvalidArguments, Field: "x"},
		`{} {}`:                       {Code: InvalidArguments},
		`[1]`:                         {Code: InvalidArguments},
		`{"x":1e-999999}`:             {Code: LimitExceeded},
		nested(MaxDepth + 1):          {Code: LimitExceeded},
	} {
		_, err := ParseArgs([]byte(text))
		require.Error(t, err, text)
		require.Equal(t, want, Error{Code: AsError(err).Code, Field: AsError(err).Field}, text)
	}
}

// What is judged, what is sent and what is hashed must be one value.
func FuzzArgumentsAgreeWithTheStandardDecoder(f *testing.F) {
	for _, seed := range []string{`{}`, `{"a":[1,{"b":null}],"c":"\n"}`, `{ "" :	-0.0e+1 }`, `{"a":1,"a":2}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		args, err := ParseArgs(text)
		if err != nil {
			require.NotEqual(t, Internal, AsError(err).Code)
			return
		}
		for _, form := range [][]byte{args.JSON(), args.Canonical()} {
			var decoded map[string]any
			decoder := json.NewDecoder(bytes.NewReader(form))
			decoder.UseNumber()
			require.NoError(t, decoder.Decode(&decoded))
			require.Equal(t, args.Values(), decoded)
		}
	})
}
