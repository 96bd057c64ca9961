// Package demo shows what Gatehouse is for, with the real server and a real
// MCP client in front of a sample shop.
package demo

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/config"
)

// Options say where the demo talks, and which binary it runs.
type Options struct {
	Executable string
	In         io.Reader
	Out        io.Writer
	AssumeYes  bool
}

type demo struct {
	Options
	stage
	shop     *shop
	approval string
}

// Run plays the demo in a temporary directory, and leaves nothing behind.
func Run(ctx context.Context, options Options) (err error) {
	d := &demo{Options: options, stage: stage{executable: options.Executable}}
	if d.dir, err = os.MkdirTemp("", "gatehouse-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(d.dir)) }()
	if d.shop, err = openShop(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.shop.http.Close()) }()
	defer d.close()

	for i, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"A sample shop goes behind the gateway, with these settings.", d.setUp},
		{"The agent reads an order. A read passes.", d.read},
		{"It tries to mail the order to an outsider. That is refused.", d.refusal},
		{"It asks for a refund. That is destructive, so it waits for a person.", d.hold},
		{"The gateway is killed, and started again. The request is still there.", d.restart},
		{"You decide.", d.decide},
		{"All of it is on record. Arguments that the settings don't name leave only a size.", d.audit},
	} {
		d.say("\n%d. %s\n", i+1, scene.title)
		if err := scene.play(ctx); err != nil {
			return err
		}
	}
	d.say("\nTo put your own tools behind it: `gatehouse serve`, then `gatehouse connect claude`.")
	return nil
}

func (d *demo) say(format string, args ...any) { _, _ = fmt.Fprintf(d.Out, format+"\n", args...) }

func (d *demo) quote(text string) {
	for line := range strings.Lines(text) {
		d.say("   %s", strings.TrimRight(line, "\n"))
	}
}

// act has the agent make a call, and shows it with its answer.
func (d *demo) act(ctx context.Context, tool, args string) (string, error) {
	d.quote("agent> " + tool + " " + args)
	text, err := d.call(ctx, tool, json.RawMessage(args))
	if failure := gjson.Get(text, "error"); failure.Exists() {
		d.quote("       " + failure.Get("code").Str + ": " + failure.Get("message").Str)
	} else if err == nil {
		d.quote("       " + text)
	}
	return text, err
}

// show runs a gatehouse command, and shows it with its output.
func (d *demo) show(ctx context.Context, args ...string) error {
	output, err := d.run(ctx, args...)
	d.quote("$ gatehouse " + strings.Join(args, " ") + "\n" + output)
	return err
}

func (d *demo) setUp(ctx context.Context) error {
	d.quote(d.shop.settings())
	if err := os.WriteFile(filepath.Join(d.dir, config.FileName), []byte(d.shop.settings()), 0o600); err != nil {
		return err
	}
	ready, err := d.startServer(ctx)
	if err != nil {
		return err
	}
	d.quote("\n$ gatehouse serve\n" + ready)
	return d.connectAgent(ctx)
}

func (d *demo) read(ctx context.Context) error {
	_, err := d.act(ctx, "shop_get_order", `{"order": "1042"}`)
	return err
}

func (d *demo) refusal(ctx context.Context) error {
	_, err := d.act(ctx, "shop_send_email", `{"to": "someone@outside.test", "text": "Order 1042: ..."}`)
	d.quote(fmt.Sprintf("Emails that the shop sent: %d", d.shop.emails.Load()))
	return err
}

const refund = `{"order": "1042", "amount": 40, "note": "Broken on arrival"}`

func (d *demo) hold(ctx context.Context) error {
	text, err := d.act(ctx, "shop_refund", refund)
	if d.approval = gjson.Get(text, "error.approval_id").Str; err == nil && d.approval == "" {
		return errors.New("the refund was not held")
	}
	d.countRefunds()
	return err
}

func (d *demo) countRefunds() {
	d.quote(fmt.Sprintf("Refunds that the shop made: %d", d.shop.refunds.Load()))
}

func (d *demo) restart(ctx context.Context) error {
	d.quote(fmt.Sprintf("$ kill -9 %d", d.server.Process.Pid))
	d.killServer()
	ready, err := d.startServer(ctx)
	if err != nil {
		return err
	}
	d.quote("$ gatehouse serve\n" + ready)
	return d.show(ctx, "approvals", "show", d.approval)
}

func (d *demo) decide(ctx context.Context) error {
	decision := []string{"approvals", "approve", d.approval}
	if !d.AssumeYes && !d.confirm(ctx, "   Refund 40 EUR on order 1042? [y/N] ") {
		decision = []string{"approvals", "deny", d.approval, "--reason", "declined"}
	}
	if err := d.show(ctx, decision...); err != nil {
		return err
	}
	if _, err := d.act(ctx, "approval_status", `{"approval_id": "`+d.approval+`"}`); err != nil {
		return err
	}
	d.quote("\nAn agent that lost that answer might ask again. It gets the first outcome, and nothing runs:")
	_, err := d.act(ctx, "shop_refund", refund)
	d.countRefunds()
	return err
}

// confirm takes anything but a yes, silence included, as a no.
func (d *demo) confirm(ctx context.Context, question string) bool {
	_, _ = fmt.Fprint(d.Out, question)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(d.In).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	defer d.say("")
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

func (d *demo) audit(ctx context.Context) error {
	output, err := d.run(ctx, "approvals", "show", d.approval, "--json")
	if err != nil {
		return err
	}
	return d.show(ctx, "audit", "list", "--thread", gjson.Get(output, "thread").Str)
}
