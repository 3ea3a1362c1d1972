package server_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/server"
)

// privateText is in every verdict field that an anonymous caller must not receive.
const privateText = "private-detail"

var (
	testTime       = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	stalledVerdict = analysis.Verdict{
		Namespace: "shop", Kind: "Rollout", Name: "web", Revision: 7, Hash: "abc",
		Status: analysis.Stalled, Abort: true, AbortWithheld: "Why", Cause: diagnose.ImagePull, Outlook: model.Doubtful, Message: privateText,
		Since: testTime, StallsAt: testTime.Add(time.Minute), Pods: &analysis.PodCounts{Desired: 1},
		Findings: []analysis.Finding{{Cause: diagnose.ImagePull, Outlook: model.Doubtful, Pods: 1, Evidence: privateText, Remedy: privateText}},
	}
	okVerdict = analysis.Verdict{Namespace: "shop", Kind: "Deployment", Name: "api", Status: analysis.OK}
)

type fakeBackend struct{ deadlocked bool }

func (f fakeBackend) Alive() bool                      { return !f.deadlocked }
func (fakeBackend) Covers(model.Ref) bool              { return true }
func (fakeBackend) Ready() bool                        { return true }
func (fakeBackend) Now() time.Time                     { return testTime }
func (fakeBackend) Snapshot(model.Ref) *model.Snapshot { return nil }
func (fakeBackend) Verdicts(string) []analysis.Verdict {
	return []analysis.Verdict{okVerdict, stalledVerdict}
}

func (f fakeBackend) Verdict(_ context.Context, ref model.Ref) (analysis.Verdict, bool) {
	for _, v := range f.Verdicts("") {
		if v.Ref == ref {
			return v, true
		}
	}
	return analysis.NewUnknownVerdict(ref, "no such workload"), false
}

// MayRead allows a token that equals ref.Kind.
func (fakeBackend) MayRead(_ context.Context, token string, ref model.Ref) (bool, error) {
	if token == "uncheckable" {
		return true, errors.New("busy")
	}
	return token == string(ref.Kind), nil
}

func newServer() *server.Server {
	return &server.Server{
		Kinds: []model.Kind{"Deployment", "Rollout"}, Verdicts: fakeBackend{}, Authorizer: fakeBackend{}, OnVerdictServed: func(analysis.Status) {}, Log: slog.New(slog.DiscardHandler),
		Metrics: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
	}
}

func sendGet(t *testing.T, handler http.Handler, url, token string) *httptest.ResponseRecorder {
	t.Helper()
	if strings.HasPrefix(url, "/") {
		url = "http://localhost:8080" + url
	}
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, url, nil), httptest.NewRecorder()
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	handler.ServeHTTP(response, request)
	return response
}

const webQuery = "?namespace=shop&rollout=web"

func TestVerdictFieldsDependOnAuthorization(t *testing.T) {
	const publicFields = `"namespace":"shop","kind":"Rollout","name":"web","revision":7,"hash":"abc",
		"status":"stalled","abort":true,"abortWithheld":"Why","cause":"ImagePull","outlook":"doubtful"`
	const allFields = publicFields + `,"message":"private-detail","since":"2027-01-02T12:00:00Z","stallsAt":"2027-01-02T12:01:00Z",
		"pods":{"desired":1,"ready":0},
		"findings":[{"cause":"ImagePull","outlook":"doubtful","pods":1,"evidence":"private-detail","remedy":"private-detail"}]`
	s := newServer()
	assert.JSONEq(t, "{"+allFields+"}", sendGet(t, s.LocalHandler(), "/verdict"+webQuery, "").Body.String())
	assert.JSONEq(t, "{"+allFields+"}", sendGet(t, s.ClusterHandler(), "/verdict"+webQuery, "Rollout").Body.String())
	for _, token := range []string{"", "Deployment", "uncheckable"} {
		response := sendGet(t, s.ClusterHandler(), "/verdict"+webQuery, token)
		assert.Equal(t, http.StatusOK, response.Code)
		assert.JSONEq(t, "{"+publicFields+"}", response.Body.String())
		assert.Equal(t, token != "", response.Header().Get("Warning") != "")
	}
}

func TestQueryParsing(t *testing.T) {
	for url, expected := range map[string]struct {
		code int
		body string
	}{
		"/verdict" + webQuery + "&hash=abc":                   {200, `"abort":true`},
		"/verdict" + webQuery + "&hash=Other":                 {200, `"status":"unknown","abort":false`},
		"/verdict?namespace=shop&deployment=api":              {200, `"status":"ok","abort":false`},
		"/verdict?namespace=shop&rollout=gone":                {404, `"status":"unknown"`},
		"/verdict?namespace=shop&rollout=gone&hash=abc":       {200, `"status":"unknown"`},
		"/verdict?rollout=web":                                {400, "parameter namespace"},
		"/verdict?namespace=shop":                             {400, "parameters deployment, rollout"},
		"/verdict" + webQuery + "&deployment=api":             {400, "exactly one"},
		"/verdict" + webQuery + "&rollout=api":                {400, "parameter rollout is given more than once"},
		"/verdict?namespace=../kube-system&rollout=web":       {400, "parameter namespace"},
		"/verdict" + webQuery + "&hash=%7B%7Bargs.hash%7D%7D": {400, "parameter hash"},
		"/verdict" + webQuery + "&hash=%zz":                   {400, "parameter hash"},
		"/verdict" + webQuery + strings.Repeat("b", 253):      {400, "parameter rollout"},
		"/verdicts":                {200, `[{"namespace":"shop","kind":"Rollout"`},
		"/verdicts?status=ok":      {200, `[{"namespace":"shop","kind":"Deployment"`},
		"/verdicts?status=waiting": {200, "[]"},
		"/verdicts?status=bad":     {400, "parameter status"},
		"/verdict/web":             {404, `{"error":"no such path`},
		"http://[::1]:9/healthz":   {200, "ok"},
		"http://127.0.0.1.example.com/verdict" + webQuery + "&x": {403, "Host"},
	} {
		response := sendGet(t, newServer().LocalHandler(), url, "")
		assert.Equal(t, expected.code, response.Code, url)
		assert.Contains(t, response.Body.String(), expected.body, url)
	}
}

func TestEveryRouteIsReadOnlyAndAuthorized(t *testing.T) {
	s := newServer()
	isPublic := map[string]bool{"/healthz": true, "/readyz": true, "/metrics": true, "/verdict": true}
	// The loopback listener has every route of the cluster listener.
	require.IsType(t, &gin.Engine{}, s.LocalHandler())
	routes := s.LocalHandler().(*gin.Engine).Routes()
	assert.Len(t, routes, 2*9, "GET and HEAD of 5 API routes, the page and 3 assets")
	for _, route := range routes {
		path := route.Path
		post := func(listener http.Handler) int {
			response := httptest.NewRecorder()
			listener.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost"+path+webQuery, nil))
			return response.Code
		}
		assert.Equal(t, http.StatusMethodNotAllowed, post(s.LocalHandler()), "POST %s on the loopback listener", path)
		assert.Contains(t, []int{http.StatusMethodNotAllowed, http.StatusNotFound}, post(s.ClusterHandler()), "POST %s on the cluster listener", path)
		assert.Equal(t, http.StatusForbidden, sendGet(t, s.LocalHandler(), "http://example.com"+path+webQuery, "").Code, path)
		for _, token := range []string{"", "wrong", "uncheckable"} {
			response := sendGet(t, s.ClusterHandler(), path+webQuery, token)
			assert.Equal(t, isPublic[path], response.Code == http.StatusOK, path)
			assert.NotContains(t, response.Body.String(), privateText, path)
		}
	}
}

func TestRequestsAreLoggedAtLevelDebug(t *testing.T) {
	var log strings.Builder
	s := newServer()
	s.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	sendGet(t, s.ClusterHandler(), "/healthz", "")
	sendGet(t, s.ClusterHandler(), "/verdicts", "")
	assert.Regexp(t, `(?s)/healthz status=200.*/verdicts status=401`, log.String())
}

func TestListIncludesOnlyAuthorizedKinds(t *testing.T) {
	body := sendGet(t, newServer().ClusterHandler(), "/verdicts", "Deployment").Body.String()
	assert.Contains(t, body, `"name":"api"`)
	assert.NotContains(t, body, privateText)
}

func TestLivenessFollowsEvaluationLoop(t *testing.T) {
	s := newServer()
	s.Verdicts = fakeBackend{deadlocked: true}
	assert.Equal(t, http.StatusServiceUnavailable, sendGet(t, s.ClusterHandler(), "/healthz", "").Code)
	assert.Equal(t, http.StatusOK, sendGet(t, s.ClusterHandler(), "/readyz", "").Code)
}

func TestRouterResponses(t *testing.T) {
	const notFound, notAllowed = `{"error":"no such path on this listener"}` + "\n", `{"error":"use GET"}` + "\n"
	for _, test := range []struct {
		method, path string
		code         int
		allow, body  string
	}{
		{http.MethodGet, "/healthz", 200, "", "ok\n"},
		{http.MethodHead, "/healthz", 200, "", "ok\n"}, // The recorder keeps the body that net/http discards.
		{http.MethodPost, "/healthz", 405, "GET, HEAD", notAllowed},
		{http.MethodOptions, "/verdict", 405, "GET, HEAD", notAllowed},
		{http.MethodPost, "/missing", 404, "", notFound},
		{http.MethodGet, "/healthz/", 404, "", notFound},
		{http.MethodGet, "/HEALTHZ", 404, "", notFound},
		{http.MethodGet, "/assets/", 404, "", notFound},
		{http.MethodGet, "/assets/..", 404, "", notFound},
	} {
		for _, handler := range []http.Handler{newServer().LocalHandler(), newServer().ClusterHandler()} {
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), test.method, "http://localhost"+test.path, nil))
			assert.Equal(t, test.code, response.Code, test)
			assert.Equal(t, test.allow, response.Header().Get("Allow"), test)
			assert.Equal(t, test.body, response.Body.String(), test)
		}
	}
}

func TestGinRunsInReleaseModeAndTrustsNoProxy(t *testing.T) {
	var output strings.Builder
	stdout := gin.DefaultWriter
	t.Cleanup(func() { gin.DefaultWriter = stdout })
	gin.DefaultWriter = &output
	gin.SetMode(gin.DebugMode)

	router := newServer().ClusterHandler().(*gin.Engine)

	assert.Empty(t, output.String())
	c := gin.CreateTestContextOnly(httptest.NewRecorder(), router)
	c.Request = httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/healthz", nil)
	c.Request.RemoteAddr = "127.0.0.1:9"
	c.Request.Header.Set("X-Forwarded-For", "127.0.0.2")
	assert.Equal(t, "127.0.0.1", c.ClientIP())
}

// fixedList overrides the verdicts that the embedded source lists.
type fixedList struct {
	fakeBackend
	verdicts []analysis.Verdict
}

func (f fixedList) Verdicts(string) []analysis.Verdict { return f.verdicts }

func TestJSONEncoding(t *testing.T) {
	s := newServer()
	s.Verdicts = fixedList{}
	assert.Equal(t, "[]\n", sendGet(t, s.LocalHandler(), "/verdicts", "").Body.String(), "a nil slice is an empty array")

	s.Verdicts = fixedList{verdicts: []analysis.Verdict{{Ref: okVerdict.Ref, Status: analysis.Unknown, Message: "<b>\xff"}}}
	response := sendGet(t, s.LocalHandler(), "/verdicts", "")
	assert.Equal(t, "application/json; charset=utf-8", response.Header().Get("Content-Type"))
	assert.JSONEq(t, `[{"namespace":"shop","kind":"Deployment","name":"api","status":"unknown","abort":false,"message":"<b>\ufffd"}]`, response.Body.String())
	assert.NotContains(t, response.Body.String(), "<")
}
