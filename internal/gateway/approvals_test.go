package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/approvals"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/executor"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/inprocess"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// approved files a refund, and approves it.
func (a *agent) approved() string {
	id := a.call("shop.refund", "").ApprovalID
	_, err := a.Approvals.Decide(a.t.Context(), inprocess.Person(a.t, a.Gateway, config.Owner), id, approvals.Decision{Approve: true})
	require.NoError(a.t, err)
	return id
}

func (a *agent) approval(id string) *model.Approval {
	approval, err := a.Store.ApprovalByID(a.t.Context(), id)
	require.NoError(a.t, err)
	return approval
}

func TestIdenticalCallsDecisionsAndTriesAtOnceMakeOneEffect(t *testing.T) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Count))
	a := newAgent(t, shop, "")
	view, owner, ids := a.view(), inprocess.Person(t, a.Gateway, config.Owner), make([]string, 12)
	atOnce(len(ids), func(i int) { ids[i] = a.callAs(view, executor.Request{Name: "shop.refund"}).ApprovalID })
	for _, id := range ids {
		require.Equal(t, ids[0], id)
	}
	var decided atomic.Int32
	atOnce(12, func(int) {
		if _, err := a.Approvals.Decide(t.Context(), owner, ids[0], approvals.Decision{Approve: true}); err == nil {
			decided.Add(1)
		}
		assert.NoError(t, a.Approvals.Apply(t.Context(), ids[0]))
	})
	require.EqualValues(t, 1, decided.Load())
	require.Len(t, shop.Calls("refund"), 1)
	require.Equal(t, model.ApprovalApplied, a.approval(ids[0]).State)
	for _, row := range a.audit("shop.refund") {
		require.Equal(t, model.OutcomeOK, row.Outcome)
	}
}

func TestNothingRunsWithoutADecision(t *testing.T) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Count))
	a := newAgent(t, shop, "")
	id := a.call("shop.refund", "").ApprovalID
	for _, step := range []func(context.Context, string) error{a.Approvals.Apply, a.Approvals.Expire, a.Approvals.GiveUp} {
		require.NoError(t, step(t.Context(), id))
	}
	require.Equal(t, model.ApprovalPending, a.approval(id).State)
	require.Empty(t, shop.Calls("refund"))
}

func TestAnOutcomeThatComesLateReplacesUnknownAndAPersonsGuess(t *testing.T) {
	for _, guess := range []bool{false, true} {
		gate := upstream.NewGate()
		shop := upstream.New(t, upstream.Destructive("refund", gate.Hold(upstream.Count)))
		a := newAgent(t, shop, "")
		id, applied := a.approved(), make(chan error)
		go func() { applied <- a.Approvals.Apply(t.Context(), id) }()
		shop.AwaitCalls("refund", 1)

		require.NoError(t, a.SettleLapsedClaims(t.Context()))
		lapsing := a.approval(id)
		require.Equal(t, model.ApprovalApproved, lapsing.State, "a live claim is left alone")
		lapsing.ClaimDeadline = new(model.Now().Add(-time.Second))
		require.NoError(t, a.Store.SaveApproval(t.Context(), lapsing))
		require.NoError(t, a.SettleLapsedClaims(t.Context()))
		require.Equal(t, model.ApprovalUnknown, a.approval(id).State)
		require.Equal(t, verb.OutcomeUnknown, a.call("shop.refund", "").Code)
		if guess {
			_, err := a.Approvals.Resolve(t.Context(), inprocess.Person(t, a.Gateway, config.Owner), id, false, "api")
			require.NoError(t, err)
		}

		gate.Release()
		require.NoError(t, testkit.Receive(t, "the outcome", applied))
		require.Equal(t, model.ApprovalApplied, a.approval(id).State)
		require.Equal(t, model.OutcomeOK, a.audit("shop.refund")[1].Outcome)
		require.Len(t, shop.Calls("refund"), 1)
	}
}

func TestAClaimThatHasRunOutSendsNothing(t *testing.T) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Count))
	a := newAgent(t, shop, "")
	approval := a.approval(a.approved())
	effect, err := a.Approvals.Kinds[approvals.CallKind].Recheck(t.Context(), approval)
	require.NoError(t, err)
	approval.ClaimDeadline = new(model.Now())
	require.Equal(t, verb.Unavailable, effect.Run(t.Context(), approval).Code())
	require.Empty(t, shop.Calls("refund"))
}

func TestARevocationAndAClaimAtOnceLeaveEitherNoEffectOrARecordedOne(t *testing.T) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Count))
	for range 10 {
		a := newAgent(t, shop, "")
		id, before := a.approved(), len(shop.Calls("refund"))
		atOnce(2, func(i int) {
			if i == 0 {
				assert.NoError(t, a.Approvals.Apply(t.Context(), id))
			} else {
				_, err := a.Revoke(t.Context(), inprocess.Owner, a.id)
				assert.NoError(t, err)
			}
		})
		want := []model.ApprovalState{model.ApprovalWithdrawn, model.ApprovalApplied}[len(shop.Calls("refund"))-before]
		require.Equal(t, want, a.approval(id).State)
	}
}

func TestAnApprovedWriteThatGotAnAnswerIsNotSentAgain(t *testing.T) {
	for status, want := range map[int]model.ApprovalState{
		http.StatusTooManyRequests: model.ApprovalFailed,
		http.StatusSeeOther:        model.ApprovalUnknown,
		http.StatusOK:              model.ApprovalUnknown, // its body is over the limit
	} {
		var sent atomic.Int32
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			sent.Add(1)
			http.Error(w, strings.Repeat("x", 200), status)
		}))
		defer api.Close()
		a := &agent{t: t, Gateway: inprocess.Open(t, "approvals: {wait: 0s}\nlimits: {result_bytes: 100}\n"+
			"upstreams: {shop: {http: {base_url: '"+api.URL+"'}, verbs: {refund: {request: POST /refunds}}}}")}
		a.id, a.token = inprocess.Token(t, a.Gateway, access.Admission{})
		id := a.approved()
		for range 2 {
			require.NoError(t, a.Approvals.Apply(t.Context(), id))
		}
		require.Equal(t, want, a.approval(id).State, status)
		require.EqualValues(t, 1, sent.Load())
	}
}
