package server_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPageIsServedOnlyOnLoopback(t *testing.T) {
	local, cluster := newServer().LocalHandler(), newServer().ClusterHandler()
	for _, path := range []string{"/", "/assets/page.js", "/assets/page.css"} {
		response := sendGet(t, local, path, "")
		assert.Equal(t, http.StatusOK, response.Code, path)
		assert.Contains(t, response.Header().Get("Content-Security-Policy"), "default-src 'none'", path)
		assert.Equal(t, http.StatusNotFound, sendGet(t, cluster, path, "Rollout").Code, path)
		assert.Equal(t, http.StatusForbidden, sendGet(t, local, "http://rebound.example"+path, "").Code, path)
	}
	assert.Contains(t, sendGet(t, local, "/?namespace=shop", "").Body.String(), privateText)
	assert.Equal(t, http.StatusBadRequest, sendGet(t, local, "/?namespace=%3Cb%3E", "").Code)
}

func TestBrowserGetsNotFoundPage(t *testing.T) {
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/missing", nil), httptest.NewRecorder()
	request.Header.Set("Accept", "text/html,*/*")

	newServer().LocalHandler().ServeHTTP(response, request)

	assert.Equal(t, http.StatusNotFound, response.Code)
	assert.Contains(t, response.Header().Get("Content-Security-Policy"), "default-src 'none'")
	assert.Regexp(t, `check the address.*</html>$`, response.Body.String())
}
