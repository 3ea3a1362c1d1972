package compact_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/compact"
)

func TestScheduledPodsMatchTheNewRevision(t *testing.T) {
	created := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	name50, name56 := strings.Repeat("a", 50), strings.Repeat("a", 56)
	for name, c := range map[string]struct {
		group, pod, namespace string
		uid                   types.UID
		origin                *model.Origin
		age                   time.Duration
		expected              bool
	}{
		"deleted pod":                  {group: "web-abc", pod: "web-abc-x2x4z", expected: true},
		"other revision":               {group: "web-abc", pod: "web-abd-x2x4z"},
		"longer group name":            {group: "web-abc", pod: "web-abc-def-x2x4z"},
		"suffix with a dash":           {group: "web-abc", pod: "web-abc-def-0"},
		"other namespace":              {group: "web-abc", pod: "web-abc-x2x4z", namespace: "bank"},
		"recreated ReplicaSet":         {group: "web-abc", pod: "web-abc-x2x4z", age: time.Minute},
		"hash partly truncated":        {group: name50 + "-5d8f7c9b64", pod: name50 + "-5d8f7c9x2x4z", expected: true},
		"hash mostly truncated":        {group: name56 + "-5d8f7c9b64", pod: name56 + "-5x2x4z"},
		"existing pod, hash truncated": {group: name56 + "-5d8f7c9b64", pod: name56 + "-5x2x4z", uid: "existing", expected: true},
		"existing StatefulSet pod":     {group: "db-abc", pod: "db-0", uid: "existing", origin: &model.Origin{}, expected: true},
		"name match for a DaemonSet":   {group: "db-abc", pod: "db-abc-x2x4z", origin: &model.Origin{}},
	} {
		t.Run(name, func(t *testing.T) {
			var collector compact.Collector
			collector.Add(&corev1.Event{
				Namespace: cmp.Or(c.namespace, "shop"), EventTime: metav1.NewMicroTime(created.Add(-c.age)),
				Reason: "Scheduled", Message: "Successfully assigned shop/" + c.pod + " to ip-10-0-0-1.ec2.internal",
				InvolvedObject: corev1.ObjectReference{Kind: "Pod", Name: c.pod, UID: c.uid},
			})
			var expected []model.ScheduledPod
			if c.expected {
				expected = append(expected, model.ScheduledPod{Name: c.pod, Node: "ip-10-0-0-1.ec2.internal", At: created})
			}
			assert.Equal(t, expected, collector.BuildDetails(&model.Snapshot{
				Workload: &model.Workload{Namespace: "shop"},
				Groups:   model.PodGroups{{Name: c.group, Role: model.New, Created: created, Origin: c.origin, Pods: []*model.Pod{{UID: "existing"}}}},
			}).ScheduledPods)
		})
	}
}
