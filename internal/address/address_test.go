package address

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAddressesAreReadInNormalForm(t *testing.T) {
	for _, test := range []struct {
		medium, text string
		want         []string
	}{
		{"email", " Lead@Example.COM ", []string{"email:lead@example.com"}},
		{"email", `"Lead, Support" <a@example.com>, b@other.test`, []string{"email:a@example.com", "email:b@other.test"}},
		{"email", "a@BÜcher.example", []string{"email:a@xn--bcher-kva.example"}},
		{"email", "\u212aim@example.com", []string{"email:\u212aim@example.com"}},
		{"whatsapp", "+33 (6) 12-34.56", []string{"whatsapp:336123456"}},
		{"telegram", "-1001234", []string{"telegram:-1001234"}},
		{"slack", "U0aB", []string{"slack:U0aB"}},
	} {
		got, err := Read(test.medium, test.text)
		require.NoError(t, err, test.text)
		require.Equal(t, test.want, got)
	}
}

func TestTextThatABackendMightReadAsAnotherAddressIsRefused(t *testing.T) {
	for _, test := range [][2]string{
		{"email", `"out@other.test" <a@example.com>`},
		{"email", "a@example.com (out@other.test)"},
		{"email", `"out@other.test"@example.com`},
		{"email", "out%other.test@example.com"},
		{"email", "a@example.com\r\nBcc: out@other.test"},
		{"email", "a@example.com; out@other.test"},
		{"email", "a@example.com out@other.test"},
		{"email", "nobody"},
		{"email", "group:;"},
		{"phone", "123,456"},
		{"phone", "12*"},
		{"telegram", "1234,5678"},
	} {
		_, err := Read(test[0], test[1])
		require.Error(t, err, test[1])
	}
}

func TestAPatternCoversWholeAddressesOnly(t *testing.T) {
	pattern, err := ParsePattern("email:*@Example.com")
	require.NoError(t, err)
	for address, want := range map[string]bool{
		"email:a@example.com":            true,
		"email:a@example.com.other.test": false,
		"email:a@notexample.com":         false,
		"email:a@sub.example.com":        false,
		"slack:a@example.com":            false,
	} {
		require.Equal(t, want, pattern.Matches(address), address)
	}
	require.False(t, Pattern("email:a?@example.com").Matches("email:ab@example.com"))
	_, err = ParsePattern("*@example.com")
	require.ErrorContains(t, err, "must start with its medium")
}
