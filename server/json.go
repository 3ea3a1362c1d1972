package server

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/gin-gonic/gin"
)

// jsonOptions replace invalid UTF-8 in text from the cluster instead of failing, and escape HTML.
var jsonOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))

type errorResponse struct {
	Error string `json:"error"`
}

func abortWithError(c *gin.Context, code int, message string) {
	c.Abort()
	writeJSON(c, code, errorResponse{message})
}

// writeJSON replaces c.JSON, which uses encoding/json v1 and writes a nil slice as null.
func writeJSON[T any](c *gin.Context, code int, body T) {
	c.Header("Content-Type", "application/json; charset=utf-8")
	c.Status(code)
	// These fail only if the client has disconnected.
	_ = json.MarshalWrite(c.Writer, body, jsonOptions)
	_, _ = c.Writer.WriteString("\n")
}
