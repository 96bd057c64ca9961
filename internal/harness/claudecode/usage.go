package claudecode

import (
	"math"
	"regexp"
	"strconv"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// tokens are one message's, as the API counts them.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// modelUsage is one model's part in a turn that has ended.
type modelUsage struct {
	Input      int64   `json:"inputTokens"`
	Output     int64   `json:"outputTokens"`
	CacheRead  int64   `json:"cacheReadInputTokens"`
	CacheWrite int64   `json:"cacheCreationInputTokens"`
	CostUSD    float64 `json:"costUSD"`
}

// The harness gives a turn's cost only at its end, too late for a budget. So it
// is asked for the conversation's cost before the turn, and after each message.
const (
	costBefore = "cost-before"
	costNow    = "cost-now"
)

func askCost(id string) input {
	return input{Type: "control_request", ID: id, Request: &controlRequest{Subtype: "get_session_cost"}}
}

var dollars = regexp.MustCompile(`\$(\d+\.(\d+))`)

// meter follows a turn's usage. Until the turn ends it errs low, so that no work is stopped within its budget.
type meter struct {
	messages map[string]tokens
	// streaming is the message under way, for the agent and each subagent.
	streaming    map[string]string
	before, cost float64
}

func newMeter() *meter {
	return &meter{messages: map[string]tokens{}, streaming: map[string]string{}, before: math.Inf(1)}
}

// take reports whether the line told of usage.
func (m *meter) take(out output) bool {
	switch {
	case out.Type == "assistant":
		m.count(out.Message.ID, out.Message.Usage)
	case out.Event.Type == "message_start":
		m.streaming[out.Subagent] = out.Event.Message.ID
		m.count(out.Event.Message.ID, out.Event.Message.Usage)
	case out.Event.Type == "message_delta":
		m.count(m.streaming[out.Subagent], out.Event.Usage)
	case out.Type == "control_response":
		m.price(out.Response.ID, out.Response.Body.Text)
	default:
		return false
	}
	return true
}

// count takes counts that only grow, and that a line may leave out.
func (m *meter) count(message string, now tokens) {
	known := m.messages[message]
	m.messages[message] = tokens{
		Input: max(known.Input, now.Input), Output: max(known.Output, now.Output),
		CacheRead: max(known.CacheRead, now.CacheRead), CacheWrite: max(known.CacheWrite, now.CacheWrite),
	}
}

// price reads the first amount in a report, which is rounded.
func (m *meter) price(request, report string) {
	amount := dollars.FindStringSubmatch(report)
	if amount == nil {
		return
	}
	cost, _ := strconv.ParseFloat(amount[1], 64) // the pattern admits only numbers
	rounding := math.Pow10(-len(amount[2])) / 2
	if request == costBefore {
		m.before = cost + rounding
	} else {
		m.cost = max(m.cost, cost-rounding-m.before)
	}
}

func (m *meter) soFar() harness.Usage {
	used := harness.Usage{CostUSD: m.cost}
	for _, t := range m.messages {
		used.Tokens += t.Input + t.Output + t.CacheRead + t.CacheWrite
	}
	return used
}

// total is the turn's usage by the harness's own account, if it gave one.
func (m *meter) total(byModel map[string]modelUsage) harness.Usage {
	if len(byModel) == 0 {
		return m.soFar()
	}
	var used harness.Usage
	for _, u := range byModel {
		used.Tokens += u.Input + u.Output + u.CacheRead + u.CacheWrite
		used.CostUSD += u.CostUSD
	}
	return used
}
