package api

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/gatehouse/gatehouse/model"
)

// These are the words that the commands and the console share.

// Standing is a work's outcome, or else the one word that says most about it.
func (w Work) Standing() string {
	switch {
	case w.Status == WorkReady:
		return string(w.Outcome)
	case w.Status == WorkBlocked:
		return string(WorkBlocked)
	case w.Stalled:
		return string(SessionStalled)
	}
	return string(w.State)
}

// Headline is the excerpt on one line.
func (w ListedWork) Headline() string { return strings.Join(strings.Fields(w.Excerpt), " ") }

// Changes is a session's worktree as its latest work left it. Before that it
// has no summary, and it is nil until there is a worktree.
func (s SessionDetail) Changes() *model.Changes {
	for _, work := range s.Works {
		// One that was cancelled in the queue has measured nothing.
		if work.Worktree != nil && work.StartedAt != nil {
			return work.Worktree
		}
	}
	if s.Worktree == nil || s.Worktree.Branch == "" {
		return nil
	}
	return &model.Changes{Branch: s.Worktree.Branch, Path: s.Worktree.Path}
}

// String leaves out what is zero.
func (u Usage) String() string {
	return DescribeBudgets(model.Budgets{ToolCalls: u.ToolCalls, Tokens: u.Tokens, CostUSD: u.CostUSD})
}

// DescribeBudgets is empty if there are none.
func DescribeBudgets(b model.Budgets) string {
	var parts []string
	if b.WallMS > 0 {
		parts = append(parts, (time.Duration(b.WallMS) * time.Millisecond).String())
	}
	if b.ToolCalls > 0 {
		parts = append(parts, english.Plural(int(b.ToolCalls), "tool call", ""))
	}
	if b.Tokens > 0 {
		parts = append(parts, humanize.Comma(b.Tokens)+" "+english.PluralWord(int(b.Tokens), "token", ""))
	}
	if b.CostUSD >= 0.01 {
		parts = append(parts, fmt.Sprintf("$%.2f", b.CostUSD))
	} else if b.CostUSD > 0 {
		parts = append(parts, fmt.Sprintf("$%.4f", b.CostUSD))
	}
	return strings.Join(parts, ", ")
}
