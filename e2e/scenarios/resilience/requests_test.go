package resilience

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
)

func TestBadRequests(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	var slow []net.Conn
	for range 200 {
		slow = append(slow, env.sendRaw("GET /verdict HTTP/1.1\r\nHost: guard\r\nX-Unfinished: "))
	}

	const end = " HTTP/1.1\r\nHost: guard\r\n\r\n"
	for request, expected := range map[string]int{
		"not HTTP\r\n\r\n": http.StatusBadRequest,
		"GET /verdict?namespace=%zz&rollout=web" + end:             http.StatusBadRequest,
		"GET /verdict?namespace=../x&rollout=%00" + end:            http.StatusBadRequest,
		"GET /verdict?rollout=" + strings.Repeat("a", 2<<20) + end: http.StatusRequestHeaderFieldsTooLarge,
	} {
		response, err := http.ReadResponse(bufio.NewReader(env.sendRaw(request)), nil)
		require.NoError(t, err)
		_ = response.Body.Close()
		assert.Equal(t, expected, response.StatusCode, "%.50s", request)
	}
	slow = append(slow, env.sendRaw("POST /verdict HTTP/1.1\r\nHost: guard\r\nContent-Length: 1000000000\r\n\r\nonly this"))

	env.faulty.ApplyRelease(fixture.OversizedCPU())
	env.assertRecovered()
	assert.Zero(t, env.getMetricResult().Error)
	for _, conn := range slow {
		_, err := io.ReadAll(conn)
		require.NoError(t, err, "the guard must close a slow client's connection")
	}
}

// sendRaw writes text to the cluster listener, and leaves the connection open.
func (env *testEnv) sendRaw(text string) net.Conn {
	env.t.Helper()
	conn, err := new(net.Dialer).DialContext(env.t.Context(), "tcp", trimScheme(env.guard.ClusterURL))
	require.NoError(env.t, err)
	env.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(env.t, conn.SetDeadline(time.Now().Add(5*time.Minute)))
	// The guard may respond and close the connection before it has read all of text.
	go func() { _, _ = io.WriteString(conn, text) }()
	return conn
}

func TestInvalidTokensAreRateLimited(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	url := env.guard.ClusterURL + "/verdict?rollout=web&namespace=" + env.healthy.Namespace
	before := countTokenReviews(t)

	// The rate leaves CPU for the other tests, and is still far above the guard's limit.
	const requests, perSecond, callers = 6000, 300, 16
	limiter := rate.NewLimiter(perSecond, callers)
	flood, ctx := errgroup.WithContext(t.Context())
	statuses := make([]int, requests)
	for caller := range callers {
		flood.Go(func() (err error) {
			for i := caller; i < requests && err == nil; i += callers {
				if err = limiter.Wait(ctx); err == nil {
					statuses[i], err = getWithToken(ctx, url, rand.Text())
				}
			}
			return err
		})
	}
	env.faulty.ApplyRelease(fixture.OversizedCPU())
	env.assertRecovered()
	require.NoError(t, flood.Wait())

	assert.Equal(t, []int{http.StatusOK}, slices.Compact(statuses), "an invalid token gets the anonymous response")
	assert.Zero(t, env.getMetricResult().Error)
	reviews := countTokenReviews(t) - before
	t.Logf("%d invalid tokens caused %d TokenReviews", requests, reviews)
	assert.Positive(t, reviews)
	assert.Less(t, reviews, requests/3)
}

func getWithToken(ctx context.Context, url, token string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := keepAlive.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

var keepAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// countTokenReviews reads the API server's request counter.
func countTokenReviews(t *testing.T) (count int) {
	t.Helper()
	body, err := s.Cluster.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").Stream(t.Context())
	require.NoError(t, err)
	defer body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(body)
	require.NoError(t, err)
	for _, series := range families["apiserver_request_total"].GetMetric() {
		for _, label := range series.GetLabel() {
			if label.GetName() == "resource" && label.GetValue() == "tokenreviews" {
				count += int(series.GetCounter().GetValue())
			}
		}
	}
	return count
}
