package reports

import (
	"encoding/json/v2"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kube"
)

const (
	envValue       = "zebra-4711-quartz"
	multilineValue = "first-8842-line\nsecond-9953-line"
)

// tailLog runs Tail.Follow on a crashed pod that printed log. podStatus is the HTTP status of a GET of the pod.
func tailLog(t *testing.T, log string, podStatus int) (tail LogTail) {
	t.Helper()
	pod := corev1.Pod{
		APIVersion: "v1", Kind: "Pod",
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "web", Env: []corev1.EnvVar{{Name: "UPSTREAM", Value: envValue}, {Name: "SEED", Value: multilineValue}},
		}}},
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/log") {
			_, _ = io.WriteString(w, log)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(podStatus)
		assert.NoError(t, json.MarshalWrite(w, pod))
	}))
	defer api.Close()
	client, err := kube.Connect(&rest.Config{Host: api.URL}, clock.RealClock{})
	require.NoError(t, err)
	crashed := &model.Pod{Name: "web-1", HasRun: true, Containers: []model.Container{{Name: "web", Last: &model.Run{ExitCode: 1, Finished: time.Now()}}}}
	tail.Update(t.Context(), client,
		analysis.Verdict{Namespace: "shop", Status: analysis.Stalled, Cause: diagnose.CrashLoop},
		&model.Snapshot{Groups: model.PodGroups{{UID: "new", Role: model.New, Pods: []*model.Pod{crashed}}}})
	return tail
}

func TestLogIsMasked(t *testing.T) {
	tail := tailLog(t, "cannot use "+envValue+" here\n"+multilineValue+"\ndial postgres://app:hunter2@db/shop\n", http.StatusOK)

	require.NoError(t, tail.Err)
	log := strings.Join(tail.Output.Log, "\n")
	assert.Contains(t, log, "cannot use REDACTED here")
	assert.NotRegexp(t, "zebra|8842|9953|hunter2", log)
}

func TestLogIsNotKeptWithoutPodSpec(t *testing.T) {
	tail := tailLog(t, "cannot use "+envValue, http.StatusForbidden)

	require.Error(t, tail.Err)
	assert.Nil(t, tail.Output)
}
