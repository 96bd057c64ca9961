package upstream

import (
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
)

// Tool is one tool of a Server.
type Tool struct {
	// Definition is its entry in tools/list, as JSON. Only white space is changed.
	Definition string
	Handle     Handler
}

// Read is a read-only tool that takes any object.
func Read(name string, handle Handler) Tool { return open(name, `{"readOnlyHint":true}`, handle) }

// Write is a harmless write that takes any object.
func Write(name string, handle Handler) Tool {
	return open(name, `{"readOnlyHint":false,"destructiveHint":false}`, handle)
}

// Destructive is a destructive write that takes any object. The default profile holds it.
func Destructive(name string, handle Handler) Tool {
	return open(name, `{"readOnlyHint":false,"destructiveHint":true}`, handle)
}

func open(name, annotations string, handle Handler) Tool {
	const form = `{"name":%s,"description":"A test tool.","inputSchema":{"type":"object"},"annotations":%s}`
	return Tool{Definition: fmt.Sprintf(form, quote(name), annotations), Handle: handle}
}

// Handler answers a call, which is already in the ledger. Calls run concurrently.
type Handler func(*Request) Reply

// Reply is a handler's answer.
type Reply struct {
	member string // the response's "result" or "error"; empty to drop the connection
}

// Result answers with this JSON as the whole tool result.
func Result(result string) Reply { return Reply{`"result":` + result} }

// Text answers with one text item.
func Text(text string) Reply {
	return Result(`{"content":[{"type":"text","text":` + quote(text) + `}]}`)
}

// ErrorText answers with isError and one text item.
func ErrorText(text string) Reply {
	return Result(`{"isError":true,"content":[{"type":"text","text":` + quote(text) + `}]}`)
}

// RPCError answers with a JSON-RPC error.
func RPCError(code int, message string) Reply {
	return Reply{fmt.Sprintf(`"error":{"code":%d,"message":%s}`, code, quote(message))}
}

// Always is the handler that gives one reply to every call.
func Always(reply Reply) Handler { return func(*Request) Reply { return reply } }

// Drop is the handler whose reply is lost: the connection closes, or the stdio process ends.
func Drop(*Request) Reply { return Reply{} }

// Echo is the handler that answers with the exact arguments, as text and as structured content.
func Echo(call *Request) Reply {
	return Result(`{"content":[{"type":"text","text":` + quote(call.Arguments) + `}],"structuredContent":` + call.Arguments + `}`)
}

// Count is the handler with state: it answers "1", "2" and so on, apart for
// each session, and so for each stdio process.
func Count(call *Request) Reply { return Text(strconv.FormatInt(call.Session.count.Add(1), 10)) }

// Gate holds calls until it is released. Wait for their arrival with Server.AwaitCalls.
type Gate struct {
	released chan struct{}
	once     sync.Once
}

// NewGate makes a closed gate.
func NewGate() *Gate { return &Gate{released: make(chan struct{})} }

// Release lets waiting and later calls through.
func (g *Gate) Release() { g.once.Do(func() { close(g.released) }) }

// Hold puts the gate before a handler. A call whose connection ends first is dropped.
func (g *Gate) Hold(next Handler) Handler {
	return func(call *Request) Reply {
		select {
		case <-g.released:
			return next(call)
		case <-call.Gone:
			return Drop(call)
		}
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // strings always encode
	return string(quoted)
}
