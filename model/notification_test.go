package model

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADeliveryIsRecordedOnceForItsApproval(t *testing.T) {
	ctx, s := t.Context(), newStore(t)
	binding := newBinding(t, s, "w")
	notified, other := newApproval(t, s, binding), newApproval(t, s, binding)
	for _, id := range []string{"ntf_1", "ntf_2", "ntf_1"} {
		require.NoError(t, s.RecordNotification(ctx, notified.ID, id))
	}
	require.ElementsMatch(t, []string{"ntf_1", "ntf_2"}, must(s.Notifications(ctx, notified.ID))(t))
	require.Empty(t, must(s.Notifications(ctx, other.ID))(t))
}
