package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/model"
)

// specFlags describe a session to open.
type specFlags struct {
	spec   api.SessionSpec
	window bool
	wall   string
}

func (f *specFlags) addFlags(command *cobra.Command) {
	flags, budgets := command.Flags(), &f.spec.Budgets
	flags.StringVar(&f.spec.Title, "title", "", "one line of `text`, for people")
	flags.StringVar(&f.spec.Profile, "profile", "", "the session's `profile`, instead of the engine's own")
	flags.StringVar(&f.spec.Workdir, "workdir", "", "a `directory` inside the engine's roots (default: the first root); with --url, a relative one starts from that root")
	flags.BoolVar(&f.spec.Worktree, "worktree", false, "give it its own git branch and checkout")
	flags.BoolVar(&f.window, "window", false, "run the interactive harness, in a terminal that you can attach to")
	flags.StringVar(&f.wall, "max-time", "", "stop each work after this `duration`, such as 30m")
	flags.Int64Var(&budgets.ToolCalls, "max-tool-calls", 0, "stop each work after this `number` of tool calls")
	flags.Int64Var(&budgets.Tokens, "max-tokens", 0, "stop each work after this `number` of model tokens")
	flags.Float64Var(&budgets.CostUSD, "max-cost", 0, "stop each work after this many US `dollars`")
}

func (f *specFlags) read(o *options, command *cobra.Command, engine string) (spec api.SessionSpec, err error) {
	spec = f.spec
	if spec.Definition = engine; f.window {
		spec.Presentation = model.Window
	}
	if command.Flags().Changed("max-time") {
		wall, err := config.ParseDuration(f.wall)
		if err != nil || wall < time.Millisecond {
			return spec, usagef("--max-time is a length of time such as 90s or 2h; not %q", f.wall)
		}
		spec.Budgets.WallMS = wall.Milliseconds()
	}
	// A zero would be sent as no bound at all.
	budgets := spec.Budgets
	for flag, bound := range map[string]float64{"max-tool-calls": float64(budgets.ToolCalls), "max-tokens": float64(budgets.Tokens), "max-cost": budgets.CostUSD} {
		if usable := bound > 0 && !math.IsInf(bound, 0); !usable && command.Flags().Changed(flag) {
			return spec, usagef("--%s must be a number above 0", flag)
		}
	}
	if spec.Workdir != "" && o.serverURL() == "" {
		spec.Workdir, err = filepath.Abs(spec.Workdir)
	}
	return spec, err
}

// keyFlag leaves keyed without a key unless one is given, so that an empty one is refused.
func keyFlag(command *cobra.Command, keyed *api.Keyed) {
	command.Flags().Func("operation-key", "a `key` that makes this safe to repeat", func(key string) error {
		keyed.OperationKey = &key
		return nil
	})
}

func (o *options) openCommand() *cobra.Command {
	var flags specFlags
	var request api.NewSession
	var command *cobra.Command
	command = action("open ENGINE", "Open a session that stays open for several works, and print its id", cobra.ExactArgs(1), func(ctx context.Context, args []string) (err error) {
		if request.Spec, err = flags.read(o, command, args[0]); err != nil {
			return err
		}
		session, err := post[api.Session](ctx, o, "/sessions", request)
		return report(o, session, err, func(session api.Session) {
			fmt.Println(session.Session)
			say("`%s` gives it work.", o.hint("sessions", "send", session.Session, "INPUT"))
			o.sayHowToAttach(session.Session, flags.window)
		})
	})
	flags.addFlags(command)
	keyFlag(command, &request.Keyed)
	return command
}

func (o *options) sayHowToAttach(session string, window bool) {
	if window {
		say("`%s` shows its terminal.", o.hint("sessions", "attach", session))
	}
}

const inputHelp = ".\n\nWithout INPUT, or with -, it is read from stdin. Put -- before one that starts with a dash."

func (o *options) runCommand() *cobra.Command {
	var spec specFlags
	var work workFlags
	var command *cobra.Command
	command = action("run ENGINE [INPUT]", "Open a session for one work, after which it closes, and print the work's id", cobra.RangeArgs(1, 2), func(ctx context.Context, args []string) (err error) {
		var request api.NewRun
		if request.Spec, err = spec.read(o, command, args[0]); err != nil {
			return err
		}
		if request.NewWork, err = work.read(args[1:]); err != nil {
			return err
		}
		sent, err := post[api.Sent](ctx, o, "/sessions/run", request)
		if err != nil {
			return err
		}
		o.sayHowToAttach(sent.Session, spec.window)
		return o.reportSent(ctx, sent, work.wait)
	})
	command.Long = command.Short + inputHelp
	spec.addFlags(command)
	work.addFlags(command)
	return command
}

func (o *options) sendCommand() *cobra.Command {
	var work workFlags
	command := action("send SESSION [INPUT]", "Give a session a work, which runs after its earlier ones, and print the work's id", cobra.RangeArgs(1, 2), func(ctx context.Context, args []string) error {
		path, err := recordPath("sessions", args[0], "send")
		if err != nil {
			return err
		}
		request, err := work.read(args[1:])
		if err != nil {
			return err
		}
		sent, err := post[api.Sent](ctx, o, path, request)
		if err != nil {
			return err
		}
		return o.reportSent(ctx, sent, work.wait)
	})
	command.Long = command.Short + inputHelp
	work.addFlags(command)
	return command
}

func (o *options) reportSent(ctx context.Context, sent api.Sent, wait bool) error {
	if wait {
		return o.printAnswer(ctx, sent.Work)
	}
	return report(o, sent, nil, func(sent api.Sent) {
		fmt.Println(sent.Work)
		say("It is in the session %s. `%s` prints its answer.", sent.Session, o.hint("sessions", "wait", sent.Work))
	})
}
