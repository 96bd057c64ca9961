package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextEscapesMarkupAndMarksWhatHides(t *testing.T) {
	for written, shown := range map[string]string{
		"":                    "",
		`<a href="x">&'`:      "&lt;a href=&#34;x&#34;&gt;&amp;&#39;",
		"größe 日本 שלום\n\t🙂":  "größe 日本 שלום\n\t🙂",
		"a\u202e<\u200b":      "a<mark>U+202E</mark>&lt;<mark>U+200B</mark>",
		"\x00\r\x1b":          "<mark>U+0000</mark><mark>U+000D</mark><mark>U+001B</mark>",
		"\u00a0\u3164\ufe0f":  "<mark>U+00A0</mark><mark>U+3164</mark><mark>U+FE0F</mark>",
		"\U000e0041":          "<mark>U+E0041</mark>",
		"<mark>U+200B</mark>": "&lt;mark&gt;U+200B&lt;/mark&gt;",
	} {
		require.EqualValues(t, shown, text(written), "%q", written)
	}
}

func TestFoldLosesNothing(t *testing.T) {
	full, lines := strings.Repeat("é", foldCharacters), strings.Repeat("a\n", foldLines-1)+"a"
	for _, want := range []folded{
		{},
		{Start: full},
		{Start: full, Rest: "日本", Characters: 2},
		{Start: lines},
		{Start: lines, Rest: "\nb\nc", Characters: 4, Lines: 2},
		{Start: full, Rest: strings.Repeat("x", 1<<20), Characters: 1 << 20},
	} {
		require.Equal(t, want, fold(want.Start+want.Rest))
	}
}

func TestAnExcerptShowsThatItIsOne(t *testing.T) {
	full := strings.Repeat("é", excerptCharacters)
	require.Equal(t, full, excerpt(full))
	require.Equal(t, full+"…", excerpt(full+"0"))
}

func TestIndentedKeepsDigitsAndWhatIsNotJSON(t *testing.T) {
	require.Equal(t, "{\n  \"n\": 9007199254740993.0\n}", indented([]byte(`{"n":9007199254740993.0}`)))
	require.Equal(t, `{"n":`, indented([]byte(`{"n":`)))
}

func TestDuration(t *testing.T) {
	for milliseconds, shown := range map[float64]string{0.26: "0.3 ms", 42.4: "42 ms", 1500: "1.5 s", 3_725_400: "1h2m5s"} {
		require.Equal(t, shown, duration(milliseconds))
	}
}
