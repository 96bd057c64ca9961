package server

import "github.com/gin-gonic/gin"

const signInPath = "/sign-in"

func (s *Server) mountConsole(*gin.Engine) {}

func (s *Server) showProblem(c *gin.Context, err error) { fail(c, err) }
