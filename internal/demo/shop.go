package demo

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// shop is the sample MCP server behind the gateway. It checks nothing, and
// counts what it is made to do.
type shop struct {
	url             string
	refunds, emails atomic.Int32
	http            *http.Server
}

type orderArgs struct {
	Order string `json:"order"`
}

type refundArgs struct {
	Order  string  `json:"order"`
	Amount float64 `json:"amount"`
	Note   string  `json:"note,omitempty"`
}

type emailArgs struct {
	To   string `json:"to"`
	Text string `json:"text"`
}

func openShop() (*shop, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s, tools := &shop{url: "http://" + listener.Addr().String() + "/mcp"}, server.NewMCPServer("shop", "1")
	tools.AddTool(mcp.NewTool("get_order", mcp.WithDescription("Look up an order."), mcp.WithInputSchema[orderArgs](), mcp.WithReadOnlyHintAnnotation(true)),
		answer(func(args orderArgs) string {
			return "Order " + args.Order + ": one teapot, 40 EUR, reported broken on arrival."
		}))
	tools.AddTool(mcp.NewTool("send_email", mcp.WithDescription("Send an email."), mcp.WithInputSchema[emailArgs](), mcp.WithDestructiveHintAnnotation(false)),
		answer(func(args emailArgs) string {
			s.emails.Add(1)
			return "Sent to " + args.To + "."
		}))
	tools.AddTool(mcp.NewTool("refund", mcp.WithDescription("Refund an order."), mcp.WithInputSchema[refundArgs](), mcp.WithDestructiveHintAnnotation(true)),
		answer(func(args refundArgs) string {
			s.refunds.Add(1)
			return fmt.Sprintf("Refunded %g EUR on order %s.", args.Amount, args.Order)
		}))
	s.http = &http.Server{Handler: server.NewStreamableHTTPServer(tools), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = s.http.Serve(listener) }() // it ends with close
	return s, nil
}

func answer[Args any](text func(Args) string) server.ToolHandlerFunc {
	return mcp.NewTypedToolHandler(func(_ context.Context, _ mcp.CallToolRequest, args Args) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(text(args)), nil
	})
}

func (s *shop) settings() string {
	return `recipients: ["email:*@example.com"]
approvals: {wait: 1s}
upstreams:
  shop:
    mcp: {url: "` + s.url + `"}
    audit: [order, amount]
    verbs:
      send_email: {recipients: {to: email}}
`
}
