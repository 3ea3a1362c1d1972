// Package server serves verdicts, probes, metrics and the page over HTTP, with gin.
package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/server/page"
)

// VerdictSource provides the verdicts and the health of the service.
type VerdictSource interface {
	// Verdict returns found as false if the workload is known not to exist.
	Verdict(context.Context, model.Ref) (v analysis.Verdict, found bool)
	// Alive is false if the evaluation loop makes no progress.
	Alive() bool
	page.Source
}

// Authorizer checks the permissions of a bearer token.
type Authorizer interface {
	// MayRead reports whether token may get the workload ref or, if ref.Name is
	// empty, list ref.Kind in ref.Namespace. An error means that the review failed.
	MayRead(ctx context.Context, token string, ref model.Ref) (bool, error)
}

// Server builds the handlers of the two listeners. They have no recovery
// middleware: net/http logs a panic and closes only that connection.
type Server struct {
	// Kinds are the workload kinds that a query may name.
	Kinds      []model.Kind
	Verdicts   VerdictSource
	Reports    page.ReportLister
	Authorizer Authorizer
	Metrics    http.Handler
	// OnVerdictServed is called with the status of each /verdict response.
	OnVerdictServed func(analysis.Status)
	Log             *slog.Logger
}

// readMethods are the methods of every route, since no route modifies state.
var readMethods = []string{http.MethodGet, http.MethodHead}

// LocalHandler returns the handler of the loopback listener, which needs no token. In
// a cluster only `kubectl port-forward` reaches it.
func (s *Server) LocalHandler() http.Handler {
	router := s.newRouter()
	router.Use(requireLoopbackHost)
	router.NoRoute(serveNotFoundPage, serveNotFound)
	s.addAPIRoutes(router, allowAll)
	s.addPageRoutes(router.Group("/", setSecurityHeaders))
	return router
}

// ClusterHandler returns the handler of the cluster listener. A caller without a token
// gets only the fields that the web metric needs.
func (s *Server) ClusterHandler() http.Handler {
	router := s.newRouter()
	router.NoRoute(serveNotFound)
	s.addAPIRoutes(router, s.authorizeToken)
	return router
}

func (s *Server) newRouter() *gin.Engine {
	gin.SetMode(gin.ReleaseMode) // Debug mode prints to stdout.
	router := gin.New()
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	_ = router.SetTrustedProxies(nil) // Only a malformed CIDR is an error.
	router.NoMethod(func(c *gin.Context) { abortWithError(c, http.StatusMethodNotAllowed, "use GET") })
	if s.Log.Enabled(context.Background(), slog.LevelDebug) {
		router.Use(s.logRequest)
	}
	return router
}

func (s *Server) addAPIRoutes(routes gin.IRoutes, authorize authorizeFunc) {
	routes.Match(readMethods, "/verdict", s.newVerdictHandler(authorize))
	routes.Match(readMethods, "/verdicts", s.newListHandler(authorize))
	routes.Match(readMethods, "/healthz", newProbeHandler(s.Verdicts.Alive, "the evaluation loop has stopped"))
	routes.Match(readMethods, "/readyz", newProbeHandler(s.Verdicts.Ready, "the first sync is not over; if this lasts, the log says why"))
	routes.Match(readMethods, "/metrics", gin.WrapH(s.Metrics))
}

func serveNotFound(c *gin.Context) {
	abortWithError(c, http.StatusNotFound, "no such path on this listener")
}

func newProbeHandler(check func() bool, failureMessage string) gin.HandlerFunc {
	return func(c *gin.Context) {
		if !check() {
			http.Error(c.Writer, failureMessage, http.StatusServiceUnavailable)
			return
		}
		c.String(http.StatusOK, "ok\n")
	}
}

func (s *Server) logRequest(c *gin.Context) {
	c.Next()
	s.Log.Debug("request", "method", c.Request.Method, "uri", c.Request.RequestURI, "status", c.Writer.Status())
}

// requireLoopbackHost rejects any other Host header, which prevents DNS rebinding.
func requireLoopbackHost(c *gin.Context) {
	if !IsLoopback((&url.URL{Host: c.Request.Host}).Hostname()) {
		c.Header("Allow", "") // The router sets it before middleware runs.
		abortWithError(c, http.StatusForbidden, "the Host header must be localhost or a loopback address")
	}
}

// IsLoopback reports whether host is "localhost" or a loopback IP address.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
