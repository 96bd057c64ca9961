package verb

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUpstreamsToolsKeepDistinctNamesThatNeverMove(t *testing.T) {
	long := strings.Repeat("x", 60)
	// Settings and audit rows hold these names, so they are part of the format.
	for tool, want := range map[string]string{
		"get-sum":  "shop_get-sum",
		"a_b":      "shop_a_b",
		"a.b":      "shop_a_b_2e7336dc",
		long + "1": "shop_" + long[:34] + "_434e006c",
		long + "2": "shop_" + long[:34] + "_580bb3b6",
	} {
		name := UpstreamName("shop", tool)
		require.Equal(t, want, ToolName(name))
		require.Equal(t, "shop", Family(name))
	}
}

func TestSelectors(t *testing.T) {
	refund := &Spec{Name: "shop.refund", SideEffect: Write, Destructive: true}
	odd := &Spec{Name: "shop.a_b_2e7336dc", Original: "shop.a.b", SideEffect: Read, RequiresConfirmation: true}
	separate := &Spec{Name: "install_request", SideEffect: Write, Admission: Separate}
	for _, test := range []struct {
		selectors Selectors
		admits    []*Spec
	}{
		{Selectors{"*"}, []*Spec{refund, odd}},
		{Selectors{"shop_refund", "shop.a.b"}, []*Spec{refund, odd}},
		{Selectors{"!shop.refund", "shop.*"}, []*Spec{odd}},
		{Selectors{"@write"}, []*Spec{refund}},
		{Selectors{"@confirm", "@destructive", "!@read"}, []*Spec{refund}},
		{Selectors{"install_*"}, nil},
		{Selectors{"install.request", "install_request"}, []*Spec{separate}},
		{Selectors{"install_request", "!@write"}, nil},
	} {
		var admitted []*Spec
		for _, spec := range []*Spec{refund, odd, separate} {
			if test.selectors.Admit(spec) {
				admitted = append(admitted, spec)
			}
		}
		require.Equal(t, test.admits, admitted, "%v", test.selectors)
	}
	require.True(t, Selectors{"@write"}.Select(separate), "a hold needs no name")
}

func TestABlockedPersonMeetsNoMinimumAndNobodyMeetsAnUnknownOne(t *testing.T) {
	require.True(t, Member.AtLeast(Allowlisted))
	require.False(t, Member.AtLeast(Admin))
	require.False(t, Blocked.AtLeast(Blocked))
	require.False(t, Admin.AtLeast("root"))
	require.False(t, Role("root").AtLeast(Blocked))
}
