package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

func TestTheHomePageHasTheNewestApprovalsAndLeadsToTheRest(t *testing.T) {
	t.Parallel()
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo))
	r := approvalOneMachine(t).start(shop, approvalShop(shop))
	agent, person := r.agent(), r.Token("--kind", "person", "--person", "owner")
	var ids []string
	for i := range 51 {
		ids = append(ids, agent.hold("shop_refund", fmt.Sprintf(`{"n":%d}`, i)))
	}
	page := func(path string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.URL+path, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+person.Token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(body)
	}
	home, earlier := page("/"), "/?after="+ids[1]
	require.Contains(t, home, ids[50])
	require.NotContains(t, home, ids[0])
	require.Contains(t, home, earlier)
	require.Contains(t, page(earlier), ids[0])
}
