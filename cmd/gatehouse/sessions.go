package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/model"
)

func (o *options) sessionsCommand() *cobra.Command {
	return group("sessions", "Give work to engines such as Claude Code and Codex, and follow it",
		o.enginesCommand(), o.runCommand(), o.openCommand(), o.sendCommand(), o.waitCommand(),
		o.sessionsListCommand(), o.sessionsShowCommand(), o.attachCommand(), o.cancelCommand(), o.closeCommand())
}

func (o *options) enginesCommand() *cobra.Command {
	return action("engines", "List the engines, each ready or not, and why", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		catalog, err := get[api.EngineCatalog](ctx, o, "/engines", nil)
		return report(o, catalog.Engines, err, showEngines)
	})
}

func showEngines(engines []api.Engine) {
	table(engines, "There are no engines.", "ENGINE,READY,DRIVER,PROVISIONING,PROFILE,PRESENTATIONS,ROOTS", func(e api.Engine) []string {
		if e.Permissions != "" {
			e.Provisioning += ", " + e.Permissions
		}
		return []string{e.Name, yes(e.Ready), e.Driver, e.Provisioning, e.Profile, joined(e.Presentations), strings.Join(e.Roots, ", ")}
	})
	var notes strings.Builder
	for _, e := range engines {
		if e.Reason != "" {
			fmt.Fprintf(&notes, "%s is not ready: %s\n", e.Name, printable(e.Reason, false))
		} else if e.WindowReason != "" {
			fmt.Fprintf(&notes, "%s can't have a window: %s\n", e.Name, printable(e.WindowReason, false))
		}
	}
	if notes.Len() > 0 {
		fmt.Print("\n", notes.String())
	}
}

func (o *options) sessionsListCommand() *cobra.Command {
	var engine, state, status, presentation, parent string
	var limit int
	command := action("list", "List sessions, newest first", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		err := cmp.Or(checkOneOf("--state", state, api.SessionStates), checkOneOf("--status", status, api.SessionStatuses),
			checkOneOf("--presentation", presentation, api.Presentations))
		if err != nil {
			return err
		}
		if limit < 1 {
			return usagef("--limit must be at least 1")
		}
		query := map[string]string{"definition": engine, "state": state, "status": status, "presentation": presentation, "parent": parent}
		sessions, err := o.listSessions(ctx, query, limit)
		return report(o, sessions, err, showSessions)
	})
	flags := command.Flags()
	flags.StringVar(&engine, "engine", "", "only those of this `engine`")
	flags.StringVar(&state, "state", "", "only those in this `state`: "+joined(api.SessionStates))
	flags.StringVar(&status, "status", "", "only those with this `status`: "+joined(api.SessionStatuses))
	flags.StringVar(&presentation, "presentation", "", "only those with this `presentation`: "+joined(api.Presentations))
	flags.StringVar(&parent, "parent", "", "only those that this `session` opened")
	flags.IntVar(&limit, "limit", 100, "at most this `number` of sessions")
	return command
}

func (o *options) listSessions(ctx context.Context, query map[string]string, limit int) ([]api.Session, error) {
	sessions := []api.Session{}
	for len(sessions) < limit {
		query["limit"] = strconv.Itoa(min(limit-len(sessions), api.MaxSessionPage))
		page, err := get[api.SessionPage](ctx, o, "/sessions", query)
		if sessions = append(sessions, page.Sessions...); err != nil || !page.HasMore {
			return sessions, err
		}
		query["cursor"] = page.Cursor
	}
	say("There are more than these %d; --limit shows them.", limit)
	return sessions, nil
}

func showSessions(sessions []api.Session) {
	table(sessions, "There are no such sessions.", "ID,STATUS,ENGINE,PERSON,PARENT,OPENED,TITLE", func(s api.Session) []string {
		if s.Presentation == model.Window {
			s.Definition += " (window)"
		}
		return []string{s.Session, sessionStatus(s), s.Definition, s.Person, s.Parent, localTime(s.CreatedAt), s.Title}
	})
}

func sessionStatus(s api.Session) string {
	status := string(s.Status)
	if len(s.Approvals) > 0 {
		status += " on " + strings.Join(s.Approvals, " and ")
	}
	if s.Queued > 0 {
		status += fmt.Sprintf(", %d waiting", s.Queued)
	}
	if s.State == model.SessionClosing {
		status += ", closing"
	}
	return status
}

func (o *options) session(ctx context.Context, id string) (api.SessionDetail, error) {
	path, err := recordPath("sessions", id)
	if err != nil {
		return api.SessionDetail{}, err
	}
	return get[api.SessionDetail](ctx, o, path, nil)
}

func namesSession(id string) bool { return strings.HasPrefix(id, "ses_") }

func namesWork(id string) bool { return strings.HasPrefix(id, "wrk_") }
