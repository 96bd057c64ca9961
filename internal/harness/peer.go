package harness

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"time"

	"github.com/gatehouse/gatehouse/internal/proctree"
)

const (
	// maxLineBytes leaves room for a message that carries a large file or image.
	maxLineBytes = 64 << 20
	// exitPatience is how long a harness gets to save its conversation once its input has ended.
	exitPatience = 5 * time.Second
)

// Peer is a harness that a driver talks to over its stdin and stdout. It is an io.ReadWriteCloser.
type Peer struct {
	turn       *Turn
	tree       *proctree.Tree
	in, out    *os.File
	complaints Complaints
	readErr    error
}

// Converse starts a harness, and stops it when ctx ends. Close it.
func (t *Turn) Converse(ctx context.Context, command *exec.Cmd) (*Peer, error) {
	theirIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer theirOut.Close()
	p := &Peer{turn: t, in: in, out: out}
	command.Stdin, command.Stdout, command.Stderr = theirIn, theirOut, &p.complaints
	if p.tree, err = t.Start(command); err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	context.AfterFunc(ctx, p.tree.Stop)
	return p, nil
}

// Read takes any output as a sign of life.
func (p *Peer) Read(into []byte) (int, error) {
	n, err := p.out.Read(into)
	p.turn.Alive()
	return n, err
}

func (p *Peer) Write(input []byte) (int, error) { return p.in.Write(input) }

// Send writes one line of JSON.
func (p *Peer) Send(message any) error { return json.NewEncoder(p.in).Encode(message) }

// Lines yields the output until it ends. A line is good only until the next.
func (p *Peer) Lines() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		lines := bufio.NewScanner(p)
		for lines.Buffer(nil, maxLineBytes); lines.Scan() && yield(lines.Bytes()); {
		}
		p.readErr = lines.Err()
	}
}

// Close ends the harness's input, and returns when its processes are gone.
func (p *Peer) Close() error {
	_ = p.in.Close() // it may be closed already
	defer time.AfterFunc(exitPatience, p.tree.Stop).Stop()
	<-p.tree.Gone()
	_ = p.out.Close()
	return nil
}

// Died closes a harness that stopped answering before its turn had ended, and says what is known of why.
func (p *Peer) Died() error {
	_ = p.Close()
	if err := errors.Join(p.readErr, p.tree.Wait()); err != nil {
		return p.complaints.Explain(fmt.Errorf("the harness ended in the middle of the turn, with %w", err))
	}
	return p.complaints.Explain(errors.New("the harness ended in the middle of the turn"))
}
