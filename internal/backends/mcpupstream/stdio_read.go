package mcpupstream

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// replyTimeout bounds the wait to answer a child that asks but doesn't read.
const replyTimeout = 10 * time.Second

func (l *stdioLink) readLines() {
	defer l.end()
	defer l.lost(errProcessEnded)
	reader := bufio.NewReaderSize(l.stdout, 64<<10)
	for {
		line, oversized, err := readLine(reader, l.maxMessageBytes)
		l.dispatch(line, oversized)
		if err != nil {
			return
		}
	}
}

// dispatch skips a line that isn't JSON-RPC: many servers print banners.
func (l *stdioLink) dispatch(line []byte, oversized bool) {
	var message struct {
		transport.JSONRPCResponse
		Method string `json:"method"`
	}
	if json.Unmarshal(line, &message) != nil {
		return
	}
	switch {
	case message.Method == "" && oversized:
		l.deliver(message.ID, answer{err: transport.ErrMessageTooLarge})
	case message.Method == "" && (message.Result != nil || message.Error != nil):
		l.deliver(message.ID, answer{response: &message.JSONRPCResponse})
	case message.Method != "" && !message.ID.IsNil():
		l.workers.Go(func() { l.reply(message.ID, message.Method) })
	case message.Method != "":
		var notification mcp.JSONRPCNotification
		if handle := l.onNotification.Load(); handle != nil && json.Unmarshal(line, &notification) == nil {
			(*handle)(notification)
		}
	}
}

func (l *stdioLink) deliver(id mcp.RequestId, got answer) {
	if waiting, ok := l.pending.LoadAndDelete(id.String()); ok {
		waiting.(chan answer) <- got
	}
}

// reply answers a request of the child's. Gatehouse declares no capability, so
// only a ping succeeds, and no parameters are needed.
func (l *stdioLink) reply(id mcp.RequestId, method string) {
	ctx, cancel := context.WithTimeout(l.ctx, replyTimeout)
	defer cancel()
	response := transport.NewJSONRPCErrorResponse(id, mcp.METHOD_NOT_FOUND, "Gatehouse doesn't offer this method", nil)
	if handle := l.onRequest.Load(); handle != nil {
		if handled, err := (*handle)(ctx, transport.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Method: method}); err == nil {
			response = handled
		}
	}
	_, _ = l.write(ctx, response) // if the child has gone, readLines will tell
}

// readLine returns the next line, valid until the next read. For one over the
// limit, it returns the line's outline.
func readLine(reader *bufio.Reader, limit int64) (line []byte, oversized bool, err error) {
	line, err = reader.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, false, err
	}
	line = append([]byte(nil), line...)
	var long outline
	for errors.Is(err, bufio.ErrBufferFull) {
		var chunk []byte
		chunk, err = reader.ReadSlice('\n')
		if line = append(line, chunk...); oversized || int64(len(line)) > limit {
			long.add(line)
			line, oversized = line[:0], true
		}
	}
	if oversized {
		return long.text, true, err
	}
	return line, false, err
}

// outline is a JSON object with everything inside its members' objects and
// arrays left out. It keeps the id of a message that is too large to hold,
// which some servers write first and others last.
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
}

const maxOutlineBytes = 4 << 10

func (o *outline) add(chunk []byte) {
	for _, c := range chunk {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.text) < maxOutlineBytes {
			o.text = append(o.text, c)
		}
	}
}
