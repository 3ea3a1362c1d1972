package server

import (
	"bufio"
	"io/fs"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/rollout-guard/rollout-guard/server/page"
)

const htmlContentType = "text/html; charset=utf-8"

func (s *Server) addPageRoutes(routes gin.IRoutes) {
	routes.Match(readMethods, "/", s.servePage)
	assets, _ := fs.Glob(page.Assets, "assets/*") // Only a malformed pattern is an error.
	for _, path := range assets {
		routes.StaticFileFS(path, path, http.FS(page.Assets))
	}
}

// setSecurityHeaders restricts a browser to the page's own script, since the page quotes text from the cluster.
func setSecurityHeaders(c *gin.Context) {
	c.Header("Content-Security-Policy", page.ContentSecurityPolicy)
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "no-store")
}

func (s *Server) servePage(c *gin.Context) {
	query, err := parsePageQuery(c.Request.URL.RawQuery, s.Kinds)
	if err != nil {
		abortWithErrorPage(c, http.StatusBadRequest, err.Error())
		return
	}
	c.Header("Content-Type", htmlContentType)
	out := bufio.NewWriter(c.Writer)
	// These fail only if the client has disconnected.
	_ = page.Render(c.Request.Context(), out, s.Verdicts, s.Reports, query)
	_ = out.Flush()
}

// serveNotFoundPage responds only to a client that accepts HTML, and leaves others to the next handler.
func serveNotFoundPage(c *gin.Context) {
	if strings.Contains(c.GetHeader("Accept"), "text/html") {
		setSecurityHeaders(c)
		abortWithErrorPage(c, http.StatusNotFound, "check the address")
	}
}

func abortWithErrorPage(c *gin.Context, code int, message string) {
	c.Header("Content-Type", htmlContentType)
	c.AbortWithStatus(code)
	_ = page.RenderError(c.Writer, message)
}
