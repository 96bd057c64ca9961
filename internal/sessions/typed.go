package sessions

import (
	"context"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/threads"
	"github.com/gatehouse/gatehouse/model"
)

// typedLookback is how many of a thread's last records are searched for what was typed during a turn.
const typedLookback = 50

// addTyped makes a work of what a person typed into a window.
func (h *hook) addTyped(ctx context.Context, input string) (*model.Work, error) {
	own, err := h.Store.Binding(ctx, h.session.Workspace, h.session.Binding)
	if err != nil {
		return nil, err
	}
	work := &model.Work{Person: h.session.Person, Ancestors: own.Ancestors, SentBy: h.session.Execution, Typed: true}
	return work, h.add(ctx, h.session, work, &model.WorkText{Input: []byte(input)})
}

// foldIn journals what a person typed during a work's turn. The harness makes
// that a part of the turn, or begins another with it.
func (h *hook) foldIn(ctx context.Context, work *model.Work) error {
	seen := model.ToolUse{Attempt: h.session.Attempt, Key: harness.Digest("typed", h.turn(), h.Text), EndedBy: "typing"}
	repeat, err := h.findUse(ctx, seen, false)
	if repeat != nil || err != nil {
		return err
	}
	if text, err := h.Store.WorkText(ctx, work.ID); err != nil || string(text.Input) == h.Text {
		return err
	}
	if err := h.Store.SaveToolUse(ctx, &seen); err != nil {
		return err
	}
	return h.post(ctx, work, threads.KindInput, h.session.Person, threads.Body{Text: h.Text})
}

// takeUpUnannounced makes a work of a turn that shows itself between works
// without having begun, as Claude Code's do for what was typed during the one before.
func (h *hook) takeUpUnannounced(ctx context.Context) error {
	if h.work != nil {
		return nil
	}
	if repeat, err := orNil(h.Store.WorkOfTurn(ctx, h.session.ID, h.turn())); err != nil || repeat != nil {
		return err
	}
	typed, err := h.typedMeanwhile(ctx)
	if err != nil {
		return err
	}
	if _, err := h.takeUp(ctx, nil, typed); err != nil {
		return err
	}
	return h.Store.SaveSession(ctx, h.session)
}

// typedMeanwhile returns what foldIn has journaled for the last work that ran.
func (h *hook) typedMeanwhile(ctx context.Context) (string, error) {
	const nothing = "(The harness did not say what began this turn. A person may have run a ! command in the window.)"
	last, err := h.Store.LatestWorks(ctx, h.session.ID, 1, true)
	if err != nil || len(last) == 0 {
		return nothing, err
	}
	own, err := h.Store.WorkText(ctx, last[0].ID)
	if err != nil {
		return "", err
	}
	thread, err := h.Store.Thread(ctx, h.session.Workspace, h.session.Thread)
	if err != nil {
		return "", err
	}
	records, _, err := h.Threads.Page(ctx, thread.Workspace, thread.ID, max(0, thread.LastSeq-typedLookback), typedLookback)
	var typed []string
	for _, record := range records {
		if record.Kind == threads.KindInput && record.Work == last[0].ID && record.Text != string(own.Input) {
			typed = append(typed, record.Text)
		}
	}
	if len(typed) == 0 {
		return nothing, err
	}
	return strings.Join(typed, "\n"), nil
}
