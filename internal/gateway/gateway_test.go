package gateway_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/catalog"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/executor"
	"github.com/gatehouse/gatehouse/internal/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/inprocess"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// agent is a binding on a gateway in this process.
type agent struct {
	*gateway.Gateway
	t         *testing.T
	id, token string
}

func newAgent(t *testing.T, shop *upstream.Server, more string) *agent {
	a := &agent{t: t, Gateway: inprocess.Open(t, "approvals: {wait: 0s}\nupstreams:\n  shop:\n    mcp: "+shop.OverHTTP()+"\n"+more)}
	a.id, a.token = inprocess.Token(t, a.Gateway, access.Admission{})
	return a
}

func (a *agent) view() *executor.View {
	view, err := a.Agent(a.t.Context(), a.token)
	require.NoError(a.t, err)
	return view
}

// callAs returns a call's error, which has no code if it succeeded.
func (a *agent) callAs(view *executor.View, request executor.Request) verb.Error {
	result, err := a.Executor.Call(a.t.Context(), view, request)
	var failure verb.Error
	if assert.NoError(a.t, err) && result.IsError {
		assert.NoError(a.t, json.Unmarshal([]byte(gjson.Get(result.Texts()[0], "error").Raw), &failure))
	}
	return failure
}

func (a *agent) call(name, arguments string) verb.Error {
	return a.callAs(a.view(), executor.Request{Name: name, Arguments: json.RawMessage(arguments)})
}

func (a *agent) audit(name string) []model.Execution {
	rows, err := a.Store.Executions(a.t.Context(), config.DefaultWorkspace, model.ExecutionFilter{Verb: name})
	require.NoError(a.t, err)
	return rows
}

func atOnce(count int, do func(i int)) {
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

type brokenDirectory struct{}

func (brokenDirectory) PersonAt(context.Context, string, string) (*model.Person, error) {
	return nil, errors.New("the database is away")
}

func TestARecipientIsRefusedWhenItsLookupFails(t *testing.T) {
	shop := upstream.New(t, upstream.Write("notify", upstream.Echo))
	a := newAgent(t, shop, "    verbs: {notify: {recipients: {to: email}}}\nrecipients: ['email:*']")
	require.Empty(t, a.call("shop.notify", `{"to":"a@example.com"}`).Code)
	a.Executor.People = brokenDirectory{}
	require.Equal(t, verb.RecipientDenied, a.call("shop.notify", `{"to":"a@example.com"}`).Code)
	require.Len(t, shop.Calls("notify"), 1)
}

func TestTheGatesRefuseInTheirOrder(t *testing.T) {
	a := newAgent(t, upstream.New(t), "")
	type input struct {
		To string `json:"to"`
	}
	dispatched := 0
	reply := verb.Define(verb.Spec{Name: "message.reply", SideEffect: verb.Write, RequiresTurn: true, MinRole: verb.Admin, Recipients: map[string]string{"to": "email"}},
		func(context.Context, *verb.Call, input) (struct{}, error) { dispatched++; return struct{}{}, nil })
	view, authority, settings := *a.view(), *a.view().Authority, *a.view().Settings
	view.Authority, view.Catalog, authority.Settings = &authority, catalog.Build(&config.Workspace{}, []*verb.Spec{reply}, nil), &settings
	authority.Role = verb.Member
	arguments := `{"to":1}`

	for _, step := range []struct {
		code  verb.Code
		stage string
		mend  func()
	}{
		{verb.InvalidArguments, "schema", func() { arguments = `{"to":"a@example.com"}` }},
		{verb.TurnRequired, "turn", func() { authority.Turn, authority.Within = "exe_turn", "exe_turn" }},
		{verb.RoleDenied, "authority", func() { authority.Role = verb.Admin }},
		{verb.RecipientDenied, "targets", func() { settings.Recipients = append(settings.Recipients, "email:*") }},
		{"", "", func() {}},
	} {
		require.Zero(t, dispatched)
		require.Equal(t, step.code, a.callAs(&view, executor.Request{Name: "message_reply", Arguments: json.RawMessage(arguments)}).Code)
		require.Equal(t, step.stage, a.audit("message.reply")[0].Stage)
		step.mend()
	}
	require.Equal(t, 1, dispatched)
	require.Equal(t, "exe_turn", a.audit("message.reply")[0].Parent)
}

func TestAWriteWhoseHandlerPanicsIsUnknownAndSaysNothingOfThePanic(t *testing.T) {
	a := newAgent(t, upstream.New(t), "")
	broken := verb.Define(verb.Spec{Name: "broken.write", SideEffect: verb.Write},
		func(context.Context, *verb.Call, struct{}) (struct{}, error) { panic("marker") })
	view := *a.view()
	view.Catalog = catalog.Build(&config.Workspace{}, []*verb.Spec{broken}, nil)
	failure := a.callAs(&view, executor.Request{Name: "broken.write"})
	require.Equal(t, verb.OutcomeUnknown, failure.Code)
	require.NotContains(t, failure.Message, "marker")
	require.Equal(t, model.OutcomeUnknown, a.audit("broken.write")[0].Outcome)
}

func TestManyCallsAtOnceWithOneKeyMakeOneWriteAndARowEach(t *testing.T) {
	shop := upstream.New(t, upstream.Write("pay", upstream.Count))
	a := newAgent(t, shop, "")
	view := a.view()
	atOnce(24, func(int) {
		assert.Empty(t, a.callAs(view, executor.Request{Name: "shop.pay", OperationKey: json.RawMessage(`"once"`)}).Code)
	})
	require.Len(t, shop.Calls("pay"), 1)
	replays := 0
	for _, row := range a.audit("shop.pay") {
		require.Equal(t, model.OutcomeOK, row.Outcome)
		if row.Replay {
			replays++
		}
	}
	require.Equal(t, 23, replays)
}

func TestCallsGoOnAndAreAllRecordedWhileTheSettingsReload(t *testing.T) {
	shop := upstream.New(t, upstream.Read("get", upstream.Echo), upstream.Write("put", upstream.Echo))
	a := newAgent(t, shop, "")
	atOnce(90, func(i int) {
		if i%3 == 2 {
			_, err := a.Reload(t.Context(), inprocess.Owner)
			assert.NoError(t, err)
		} else if view, err := a.Agent(t.Context(), a.token); assert.NoError(t, err) {
			assert.Empty(t, a.callAs(view, executor.Request{Name: []string{"shop.get", "shop.put"}[i%3]}).Code)
		}
	})
	require.Len(t, a.audit("shop.get"), 30)
	require.Len(t, a.audit("shop.put"), 30)
	require.Len(t, shop.Requests("initialize"), 1, "an upstream that hasn't changed keeps its connection")
}

func TestAnAttemptsBindingDiesWithItsEpochAndAStandingOneDoesNot(t *testing.T) {
	a := newAgent(t, upstream.New(t), "")
	attempt := *a.view().Record
	hash := sha256.Sum256([]byte("the attempt's token"))
	attempt.TokenHash, attempt.Attempt, attempt.Epoch = hash[:], "att_1", 1
	require.NoError(t, a.Store.CreateBinding(t.Context(), &attempt))
	_, err := a.Agent(t.Context(), "the attempt's token")
	require.NoError(t, err)

	require.NoError(t, a.Store.Join(t.Context(), "server"))
	_, err = a.Agent(t.Context(), "the attempt's token")
	require.ErrorIs(t, err, access.ErrInvalidToken)
	require.Empty(t, a.call("capabilities", "").Code)
}
