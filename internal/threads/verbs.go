package threads

import (
	"cmp"
	"context"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gatehouse/gatehouse/internal/verb"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
)

// Verbs are thread.read and thread.message.
func (t *Threads) Verbs() []*verb.Spec {
	return []*verb.Spec{
		verb.Define(verb.Spec{
			Name: "thread.read", Category: "thread", SideEffect: verb.Read, MinRole: verb.Allowlisted, OpenWorld: new(false),
			Summary:     "Read your thread, oldest first: your notes, and the filing and outcome of each approval that you asked for.",
			AuditFields: []string{"limit"},
		}, t.read),
		verb.Define(verb.Spec{
			Name: "thread.message", Category: "thread", SideEffect: verb.Write, MinRole: verb.Allowlisted, OpenWorld: new(false),
			Summary:       "Add a note to your thread. It is only recorded: nobody is notified, and no work starts because of it.",
			Transactional: true, Idempotent: new(true),
		}, t.message),
	}
}

type readInput struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"The cursor of the page before. Without it, the thread's start."`
	Limit  int    `json:"limit,omitempty" jsonschema:"The most records to return: 50 by default. A page never has more than 1000."`
}

func (readInput) Constrain(properties map[string]*jsonschema.Schema) {
	properties["limit"].Minimum = new(1.0)
}

type readOutput struct {
	Records []Record `json:"records"`
	Cursor  string   `json:"cursor" jsonschema:"Where the next page starts. At the end, it finds the records that come later."`
	HasMore bool     `json:"has_more"`
}

func (t *Threads) read(ctx context.Context, call *verb.Call, input readInput) (readOutput, error) {
	after, err := strconv.ParseInt(cmp.Or(input.Cursor, "0"), 10, 64)
	if err != nil || after < 0 {
		return readOutput{}, verb.Errorf(verb.InvalidArguments, "this is not a cursor that thread_read gave").WithField("cursor")
	}
	records, more, err := t.Page(ctx, call.Caller.Workspace, call.Caller.Thread, after, min(cmp.Or(input.Limit, defaultPageSize), maxPageSize))
	if len(records) > 0 {
		after = records[len(records)-1].Seq
	}
	return readOutput{Records: records, Cursor: strconv.FormatInt(after, 10), HasMore: more}, err
}

type messageInput struct {
	Text         string `json:"text" jsonschema:"The note."`
	OperationKey string `json:"operation_key" jsonschema:"A key of your choice, 1 to 128 bytes, new for each note. Repeating the call with it adds nothing."`
}

func (messageInput) Constrain(properties map[string]*jsonschema.Schema) {
	properties["text"].MinLength = new(1)
}

type messageOutput struct {
	Seq int64 `json:"seq" jsonschema:"The record's sequence number in the thread."`
}

func (t *Threads) message(ctx context.Context, call *verb.Call, input messageInput) (messageOutput, error) {
	caller := call.Caller
	seq, err := t.Append(ctx, caller.Workspace, caller.Thread, KindMessage, caller.Person, Body{Text: input.Text})
	return messageOutput{Seq: seq}, err
}
