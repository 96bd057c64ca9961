package reference

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type commandsPage struct {
	Global   []flag
	Commands []command
}

type command struct {
	Path, Anchor, Usage, Short, Long string
	Flags                            []flag
}

type flag struct{ Name, Default, Doc string }

func commandsOf(root *cobra.Command) (*commandsPage, error) {
	global, err := flagsOf(root.Name(), root.PersistentFlags())
	page := &commandsPage{Global: global}
	return page, errors.Join(err, page.add(root))
}

// add lists the commands that do something, in the order of the help.
func (p *commandsPage) add(c *cobra.Command) (err error) {
	if c.HasAvailableSubCommands() {
		for _, child := range c.Commands() {
			if child.IsAvailableCommand() {
				err = errors.Join(err, p.add(child))
			}
		}
		return err
	}
	if c.Short == "" {
		return fmt.Errorf("the command `%s` has no description", c.CommandPath())
	}
	flags, err := flagsOf(c.CommandPath(), c.LocalFlags())
	path := strings.TrimPrefix(c.CommandPath(), c.Root().Name()+" ")
	p.Commands = append(p.Commands, command{
		Path: path, Anchor: strings.ReplaceAll(path, " ", "-"), Usage: c.Parent().CommandPath() + " " + c.Use,
		Short: c.Short, Long: cmp.Or(c.Long, c.Short+"."), Flags: flags,
	})
	return err
}

func flagsOf(owner string, set *pflag.FlagSet) (flags []flag, err error) {
	set.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, doc := pflag.UnquoteUsage(f)
		if doc == "" {
			err = errors.Join(err, fmt.Errorf("the flag --%s of `%s` has no description", f.Name, owner))
		}
		listed := flag{Name: strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value)), Doc: doc}
		if f.Shorthand != "" {
			listed.Name = "-" + f.Shorthand + ", " + listed.Name
		}
		if f.DefValue != "false" {
			listed.Default = f.DefValue
		}
		flags = append(flags, listed)
	})
	return flags, err
}
