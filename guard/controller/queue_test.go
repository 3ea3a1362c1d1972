package controller

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"

	"github.com/rollout-guard/rollout-guard/analysis/config"
)

// runWithBacklog queues more workloads than there are workers, and then web, which is stalled. No worker runs.
func runWithBacklog(t *testing.T, test func(*testing.T, *Controller)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newOversizedFixture(t, config.Abort)
		go f.cache.Run(t.Context())
		f.advance(time.Minute)
		c := New(f.cache, f.api.Client, f.api.Client, f)
		defer c.events.stop()
		defer c.queue.ShutDown()
		for index := range workerCount {
			c.Enqueue(newTeamRef(index))
		}
		c.Enqueue(web)
		synctest.Wait()
		test(t, c)
	})
}

func TestAbortIsDequeuedBeforeRoutineWork(t *testing.T) {
	runWithBacklog(t, func(t *testing.T, c *Controller) {
		first, _ := c.queue.Get()
		assert.Equal(t, web, first)
	})
}

type discardSink struct{ record.EventSink }

func (discardSink) Create(event *corev1.Event) (*corev1.Event, error) { return event, nil }

func TestEventsAreDeferredDuringBacklog(t *testing.T) {
	for backlog, expected := range map[time.Duration]time.Duration{2950 * time.Millisecond: 3 * time.Second, time.Hour: maxEventDelay} {
		runWithBacklog(t, func(t *testing.T, c *Controller) {
			defer time.AfterFunc(backlog, func() { c.queue.Get() }).Stop()
			start := metav1.Now()
			// The delay counts from the Event's creation, so queued Events do not each wait in turn.
			for range 3 {
				_, err := deferringSink{discardSink{}, c.ShouldDefer}.Create(&corev1.Event{LastTimestamp: start})
				require.NoError(t, err)
			}
			assert.Equal(t, expected, time.Since(start.Time))
		})
	}
}
