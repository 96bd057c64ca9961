package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func askedBy(person string, state ApprovalState, policies ...string) func(*Approval) {
	return func(a *Approval) { a.Person, a.State, a.Policies = person, state, policies }
}

func TestApprovalsAreListedByStateAudienceAndPage(t *testing.T) {
	s, start := newStore(t), Now()
	binding := newBinding(t, s, "w")
	file := func(id string, after time.Duration, edit func(*Approval)) string {
		return newApproval(t, s, binding, edit, func(a *Approval) { a.ID, a.CreatedAt, a.Receipt = id, start.Add(after), []byte("result") }).ID
	}
	// Ids run against time, and decide only between b and c.
	a := file("apr_4", 0, askedBy("sam", ApprovalPending, "default"))
	b := file("apr_2", time.Millisecond, askedBy("kim", ApprovalPending, "leads"))
	c := file("apr_3", time.Millisecond, askedBy("kim", ApprovalDenied, "leads"))
	d := file("apr_1", time.Second, askedBy("kim", ApprovalUnknown, "leads", "default"))
	foreign := newApproval(t, s, newBinding(t, s, "other"), askedBy("sam", ApprovalPending, "leads"), func(a *Approval) { a.CreatedAt = start }).ID
	leads := [][]string{{"leads"}}

	for name, test := range map[string]struct {
		filter ApprovalFilter
		want   []string
	}{
		"all":                         {ApprovalFilter{}, []string{d, c, b, a}},
		"oldest first":                {ApprovalFilter{OldestFirst: true}, []string{a, b, c, d}},
		"states":                      {ApprovalFilter{States: OpenApprovalStates}, []string{d, b, a}},
		"a page":                      {ApprovalFilter{Limit: 2}, []string{d, c}},
		"the next page":               {ApprovalFilter{After: c, Limit: 2}, []string{b, a}},
		"the next page, oldest first": {ApprovalFilter{After: b, OldestFirst: true}, []string{c, d}},
		"after one in another state":  {ApprovalFilter{After: c, States: OpenApprovalStates}, []string{b, a}},
		"after another workspace's":   {ApprovalFilter{After: foreign, OldestFirst: true}, nil},
		"one's own":                   {ApprovalFilter{Audience: &ApprovalAudience{Person: "sam"}}, []string{a}},
		"nobody's":                    {ApprovalFilter{Audience: &ApprovalAudience{Person: "lead"}}, nil},
		"under exactly these":         {ApprovalFilter{Audience: &ApprovalAudience{"lead", leads}}, []string{c, b}},
		"under two policies":          {ApprovalFilter{Audience: &ApprovalAudience{"lead", [][]string{{"leads", "default"}}}}, []string{d}},
		"an audience and states":      {ApprovalFilter{Audience: &ApprovalAudience{"sam", leads}, States: OpenApprovalStates}, []string{b, a}},
	} {
		var ids []string
		for _, approval := range must(s.Approvals(t.Context(), "w", test.filter))(t) {
			ids = append(ids, approval.ID)
			require.Empty(t, approval.Proposal)
			require.Empty(t, approval.Receipt)
			require.NotEmpty(t, approval.Salt, "without it, it would pass for erased")
		}
		require.Equal(t, test.want, ids, name)
	}
}

func TestApprovalsAreCountedByStatePersonAndPolicies(t *testing.T) {
	s := newStore(t)
	binding := newBinding(t, s, "w")
	open := []ApprovalGroup{
		{ApprovalPending, "sam", []string{"default"}, 3},
		{ApprovalPending, "kim", []string{"default"}, 1},
		{ApprovalPending, "sam", []string{"default", "leads"}, 2},
		{ApprovalUnknown, "sam", []string{"default"}, 1},
	}
	every := append([]ApprovalGroup{{ApprovalDenied, "sam", []string{"default"}, 1}}, open...)
	for _, group := range every {
		for range group.Count {
			newApproval(t, s, binding, askedBy(group.Person, group.State, group.Policies...))
		}
	}
	newApproval(t, s, newBinding(t, s, "other"), askedBy("sam", ApprovalPending, "default"))

	require.ElementsMatch(t, open, must(s.ApprovalGroups(t.Context(), "w", OpenApprovalStates))(t))
	require.ElementsMatch(t, every, must(s.ApprovalGroups(t.Context(), "w", nil))(t))
}
