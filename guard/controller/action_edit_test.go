package controller

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

// newRecordingController returns a controller whose requests, as "path body", are appended to requests and answered with status.
func newRecordingController(f *fixture, status int, requests *[]string) (*Controller, *record.FakeRecorder) {
	client, err := kube.Connect(&rest.Config{Host: "http://127.0.0.1", WrapTransport: func(http.RoundTripper) http.RoundTripper {
		return promhttp.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
			body, err := io.ReadAll(request.Body)
			*requests = append(*requests, request.URL.Path+" "+string(body))
			response := httptest.NewRecorder()
			response.WriteHeader(status)
			return response.Result(), err
		})
	}}, clock.RealClock{})
	require.NoError(f.t, err)
	recorder := record.NewFakeRecorder(10)
	events := &eventRecorder{EventRecorder: recorder, last: map[model.Ref]eventKey{}}
	return &Controller{cache: f.cache, client: client, observer: f, log: f.cache.Log, events: events}, recorder
}

func TestSyncStatusOrEdit(t *testing.T) {
	pause := model.Edit{Action: model.EditPause, Marker: &model.PauseMarker{Paused: true, Revision: 2}}
	for name, test := range map[string]struct {
		edit                    model.Edit
		retry, conditionMissing bool
		status                  int
		// request and log are regular expressions. event is the reason of the Event, or "none".
		request, log, event string
		aborts, retries     int
	}{
		"condition before pause": {edit: pause, conditionMissing: true, request: `/web/status .*/status/conditions/-`, log: `^$`, event: reasonStalled},
		"pause":                  {edit: pause, request: `/web .*"resourceVersion":"7".*2027-01-02T07:05:05Z.*"paused":true}}`, log: "msg=aborted", event: reasonAborted, aborts: 1},
		"conflict":               {edit: pause, status: http.StatusConflict, request: `/web .*"paused":true`, log: `^$`, event: "none"},
		"scale": {
			edit:    model.Edit{Action: model.EditScale, Group: &model.PodGroup{Name: "web-1", ResourceVersion: "9", Desired: 3}, Replicas: 1},
			request: `/replicasets/web-1/scale .*"resourceVersion":"9".*"replicas":1`, log: "msg=scaled .* from=3 to=1", event: "none",
		},
		"resume for a new template": {edit: model.Edit{Action: model.EditResume}, request: `:null}.*"paused":false`, log: "a new template", event: reasonResumed},
		"resume without stable":     {edit: model.Edit{Action: model.EditResume, Marker: &model.PauseMarker{Revision: 2}}, request: `07:05:05Z.*"paused":false`, log: "stable can no longer", event: reasonResumed},
		"retry":                     {edit: model.Edit{Action: model.EditResume, Marker: &model.PauseMarker{Revision: 2}}, retry: true, request: `"paused":false`, log: "msg=retried", event: reasonRetried, retries: 1},
		"unmark keeps spec.paused":  {edit: model.Edit{Action: model.EditRemoveMarker}, request: `:null}},"spec":{}}$|:null}}}$`, log: `^$`, event: "none"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var requests []string
				f := newFixture(t, config.Abort, outageTime)
				go f.cache.Run(t.Context())
				controller, recorder := newRecordingController(f, max(test.status, http.StatusOK), &requests)
				live := newCachedVerdict(analysis.Stalled, desiredStalled, stalledCondition)
				live.Workload.Kind, live.Workload.ResourceVersion = "Deployment", "7"
				live.Verdict.Edit, live.Verdict.Retry, live.Verdict.Mode = &test.edit, test.retry, config.Abort
				if test.conditionMissing {
					live.Workload.Guard = noCondition
				}

				err := controller.syncStatusOrEdit(t.Context(), live)

				assert.Equal(t, test.status != 0, err != nil, err)
				require.Len(t, requests, 1)
				assert.Regexp(t, test.request, requests[0])
				assert.Regexp(t, test.log, f.log.String())
				recorder.Events <- "Normal none"
				assert.Equal(t, test.event, strings.Fields(<-recorder.Events)[1])
				assert.Len(t, f.readObservations().aborts, test.aborts)
				assert.Equal(t, test.retries, f.readObservations().retries)
			})
		})
	}
}
