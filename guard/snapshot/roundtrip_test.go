package snapshot_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
	"github.com/rollout-guard/rollout-guard/guard/snapshot"
)

// encodeBothFormats returns s as a snapshot file and as a StallReport.
func encodeBothFormats(t *testing.T, recorder *snapshot.Recorder, s *model.Snapshot, now time.Time) map[string][]byte {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, recorder.WriteFile(&out, s, config.DefaultPolicy(), now))
	excerpt, err := recorder.EncodeExcerpt(s, config.DefaultPolicy(), now)
	require.NoError(t, err)
	return map[string][]byte{"file": out.Bytes(), "report": encodeReport(t, excerpt)}
}

func TestDeletedNodesRoundTrip(t *testing.T) {
	var recorder snapshot.Recorder
	s, now := loadSnapshot(t, readTestdata(t, "cpu-above-every-node.json"), recorder.Record)
	var nodes []*model.Node
	for _, node := range s.Cluster.Nodes {
		nodes = append(nodes, node.AsDeleted(now))
	}
	s.Cluster = model.NewCluster(nodes, nil, nil)

	for format, content := range encodeBothFormats(t, &recorder, s, now) {
		restored, _ := loadSnapshot(t, content, nil)
		assert.Empty(t, restored.Cluster.Nodes, format)
		require.NotEmpty(t, restored.Cluster.DeletedNodes, format)
		assert.WithinDuration(t, now, restored.Cluster.DeletedNodes[0].ReadyChanged, time.Second, format)
	}
}

func TestWorkloadDetailsRoundTrip(t *testing.T) {
	var recorder snapshot.Recorder
	s, now := loadSnapshot(t, readTestdata(t, "cpu-above-every-node.json"), recorder.Record)
	scheduled := []model.ScheduledPod{{Name: "web-1", Node: s.Cluster.Nodes[0].Name, At: time.Date(2027, 1, 2, 7, 0, 0, 0, time.UTC)}}
	s.WorkloadDetails.ScheduledPods, s.WorkloadDetails.Unread, s.WorkloadDetails.Failed = scheduled, model.DetailJobs|model.DetailScheduledPods, model.DetailJobs

	for format, content := range encodeBothFormats(t, &recorder, s, now) {
		restored, _ := loadSnapshot(t, content, nil)
		assert.Equal(t, scheduled, restored.WorkloadDetails.ScheduledPods, format)
		assert.Equal(t, s.WorkloadDetails.Unread, restored.WorkloadDetails.Unread, format)
		assert.Equal(t, model.DetailJobs, restored.WorkloadDetails.Failed, format)
		assert.NotNil(t, restored.Cluster.Node(scheduled[0].Node), "%s: a node that the sample omits would count as deleted", format)
	}
}

func TestStoredDetailsAreSanitizedInVerdict(t *testing.T) {
	var recorder snapshot.Recorder
	s, now := loadSnapshot(t, readTestdata(t, "cpu-above-every-node.json"), func(object runtime.Object) {
		if pod, is := object.(*corev1.Pod); is {
			pod.CreationTimestamp.Time = pod.CreationTimestamp.Add(5 * time.Second) // it replaces the scheduled pod
		}
		recorder.Record(object)
	})
	name := "gone \x1b[2J https://user:hunter2@example.com " + strings.Repeat("x", 1<<16)
	s.WorkloadDetails.ScheduledPods = []model.ScheduledPod{{Name: name, Node: name, At: s.Groups.WithRole(model.New).Created}}

	for format, content := range encodeBothFormats(t, &recorder, s, now) {
		v := evaluateFile(t, content)
		require.Contains(t, v.Message, "gone", format)
		for _, text := range []string{v.Message, v.Condition.Message, v.Findings[0].Evidence, v.Remedy()} {
			assert.NotRegexp(t, "hunter2|\x1b", text, format)
			assert.Less(t, len(text), 4096, format)
		}
	}
}

func TestStoredMessagesAreMasked(t *testing.T) {
	var recorder snapshot.Recorder
	s, now := loadSnapshot(t, bytes.ReplaceAll(readTestdata(t, "cpu-above-every-node.json"), []byte("were unschedulable"), []byte("were xq7-literal")), recorder.Record)
	require.Contains(t, evaluateFile(t, encodeBothFormats(t, &recorder, s, now)["file"]).Findings[0].Evidence, "xq7-literal")
	s.WorkloadDetails.Masker = safetext.NewMasker("xq7-literal")

	for format, content := range encodeBothFormats(t, &recorder, s, now) {
		assert.NotContains(t, fmt.Sprint(evaluateFile(t, content).Findings), "xq7-literal", format)
	}
}
