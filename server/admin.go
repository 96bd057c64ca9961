package server

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/gateway"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func (s *Server) adminRoutes(router *gin.Engine) {
	v1 := router.Group(api.Prefix, s.identify)

	anyone := v1.Group("", needs(role(verb.Allowlisted)))
	anyone.GET("/approvals", handle(s.listApprovals))
	anyone.GET("/approvals/:id", handle(s.showApproval))
	anyone.POST("/approvals/:id/approve", handle(s.decide(true)))
	anyone.POST("/approvals/:id/deny", handle(s.decide(false)))
	anyone.POST("/approvals/:id/resolve", handle(s.resolve))
	anyone.GET("/audit", handle(s.listAudit))
	v1.GET("/status", handle(s.showStatus))

	v1.GET("/verbs", needs(role(verb.Member)), handle(s.listVerbs))

	admins := v1.Group("", needs(role(verb.Admin)))
	admins.GET("/tokens", handle(s.listTokens))
	admins.POST("/tokens", handle(s.createToken))
	admins.POST("/tokens/:id/revoke", handle(s.revokeToken))
	admins.POST("/tokens/:id/refresh", handle(s.refreshToken))
	admins.GET("/upstreams", handle(s.listUpstreams))
	admins.POST("/upstreams/:name/accept", handle(s.acceptUpstream))
	admins.POST("/calls", handle(s.call))

	operators := v1.Group("", needs(operator))
	operators.POST("/reload", handle(s.reload))
	operators.POST("/drain", handle(s.startDrain))
}

// request is an admin API request from a known person.
type request struct {
	*gin.Context
	person *access.Authority
}

const personKey = "person"

func requestOf(c *gin.Context) request {
	return request{c, c.MustGet(personKey).(*access.Authority)}
}

func (r request) via() string {
	if r.GetHeader(api.ViaHeader) == "cli" {
		return "cli"
	}
	return "api"
}

func (r request) actor() audit.Actor { return r.person.Actor(r.via()) }

// identify finds the person behind a request. An agent's token has none.
func (s *Server) identify(c *gin.Context) {
	c.Header("Cache-Control", "no-store")
	ctx, token, workspace := c.Request.Context(), bearer(c.Request), c.Query("workspace")
	var person *access.Authority
	var err error
	if subtle.ConstantTimeCompare([]byte(token), []byte(s.identity.OwnerCredential())) == 1 {
		person, err = s.gateway.Named(ctx, cmp.Or(workspace, config.DefaultWorkspace), config.Owner)
	} else if person, err = s.gateway.Person(ctx, token); err == nil && workspace != "" && workspace != person.Workspace {
		err = verb.Errorf(verb.RoleDenied, "this token belongs to the workspace %s", person.Workspace)
	}
	if err != nil {
		fail(c, err)
		return
	}
	c.Set(personKey, person)
}

func needs(check func(*access.Authority) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := check(requestOf(c).person); err != nil {
			fail(c, err)
		}
	}
}

func role(minimum verb.Role) func(*access.Authority) error {
	return func(person *access.Authority) error {
		if person.Role.AtLeast(minimum) {
			return nil
		}
		return verb.Errorf(verb.RoleDenied, "this needs the role %s, and %s is %s", minimum, person.Person, person.Role)
	}
}

func operator(person *access.Authority) error {
	if person.Operator {
		return nil
	}
	return verb.Errorf(verb.RoleDenied, "this needs an operator, and %s is not one", person.Person)
}

// maxAdminBytes leaves room for a call's arguments, escaped as a string.
const maxAdminBytes = 6*maxRequestBytes + 4096

// handle adapts a function of a decoded body to gin. No body is the zero In.
func handle[In, Out any](serve func(request, In) (Out, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		var input In
		body, err := readBody(c, maxAdminBytes)
		if err == nil && len(body) > 0 {
			decoder := json.NewDecoder(bytes.NewReader(body))
			decoder.DisallowUnknownFields()
			err = decoder.Decode(&input)
		}
		if err != nil {
			fail(c, verb.Errorf(verb.InvalidArguments, "the request's body can't be used: %v", err))
			return
		}
		output, err := serve(requestOf(c), input)
		if err != nil {
			fail(c, err)
			return
		}
		c.PureJSON(http.StatusOK, output)
	}
}

var statusOfCode = map[verb.Code]int{
	verb.InvalidArguments: http.StatusBadRequest,
	verb.AuthorityLost:    http.StatusUnauthorized,
	verb.RoleDenied:       http.StatusForbidden,
	verb.NotFound:         http.StatusNotFound,
	verb.Conflict:         http.StatusConflict,
	verb.LimitExceeded:    http.StatusRequestEntityTooLarge,
	verb.Unavailable:      http.StatusServiceUnavailable,
}

func fail(c *gin.Context, err error) {
	failure := verb.AsError(err)
	switch {
	case errors.Is(err, access.ErrInvalidToken):
		c.Header("WWW-Authenticate", `Bearer realm="gatehouse"`)
		failure = verb.Errorf(verb.AuthorityLost, "%v; this takes a person's token, not an agent's", err)
	case errors.Is(err, gateway.ErrBehind):
		failure = verb.Errorf(verb.Unavailable, "%v", gateway.ErrBehind).WithRemedy("`gatehouse status` says why.")
	case failure.Code == verb.Internal && c.Request.Context().Err() == nil:
		slog.Error("an admin request failed", "route", c.FullPath(), "error", err)
	}
	c.Abort()
	c.PureJSON(cmp.Or(statusOfCode[failure.Code], http.StatusInternalServerError), verb.Failure{Error: failure})
}
