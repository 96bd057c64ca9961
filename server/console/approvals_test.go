package console

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
)

func TestACardShowsEveryPartOfItsProposal(t *testing.T) {
	card := Card{Approval: api.Approval{Proposal: []byte(`{"verb":"v","summary":"s","arguments":{"n":1.0},"requested":{},"novel":true}`)}}
	require.Equal(t, "s", card.Summary())
	require.Equal(t, []Part{
		{Title: "Arguments", Value: []byte(`{"n":1.0}`)},
		{Title: partTitles["requested"], Value: []byte(`{}`), Aside: true},
		{Title: "novel", Value: []byte(`true`)},
	}, card.Parts())
	require.Empty(t, Card{}.Parts(), "an erased proposal has none")
}
