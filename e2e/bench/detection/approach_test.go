package detection

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApproachesAreDerivedFromTheNativeArm(t *testing.T) {
	native := func(class class, h history) *trial { return &trial{Arm: byDeadline, Class: class, history: h} }
	unschedulable := native(hopeless, history{
		Idle: []span{newSpan(2, 603)}, Overdue: []span{newSpan(15, 603)}, StableMissing: []span{newSpan(0, 604)}, Aborted: seconds(603), Ended: seconds(605),
	})
	crashing := native(doubtful, history{Idle: []span{newSpan(0, 1)}, StableMissing: []span{newSpan(0, 645)}, Ended: seconds(645)})
	// Progress after 40 s restarts the deadline, so it is the second span that counts.
	slow := native(transient, history{Idle: []span{newSpan(0, 40), newSpan(40, 140)}, Overdue: []span{newSpan(15, 40)}})
	tooSlow := native(sweep, history{Idle: []span{newSpan(0, 300)}})
	r := &Results{Deadline: seconds(600), Trials: []*trial{unschedulable, crashing, slow, tooSlow}}
	a := r.buildApproaches()

	assert.Equal(t, seconds(101), r.computeTunedDeadline(), "sweep trials do not affect the tuned deadline")
	assert.Equal(t, []*trial{unschedulable, tooSlow}, a.tuned.filterAborted(r.Trials))
	assert.Equal(t, seconds(103), a.tuned.abortTime(unschedulable))
	assert.Equal(t, seconds(139), r.buildDeadlineApproach(seconds(99)).abortTime(slow))
	assert.Equal(t, []*trial{unschedulable, slow}, a.timer.filterAborted(r.Trials))
	assert.InDelta(t, (604+645)/2.0, a.native.computePodSecondsLost(), 0.01)
	assert.InDelta(t, (15+645)/2.0, a.timer.computePodSecondsLost(), 0.01)
}

func TestTrialsAreDeterministicAndFitTheWindow(t *testing.T) {
	first, second := Full.generateTrials(), Full.generateTrials()
	for i, tr := range first {
		assert.Equal(t, second[i].startDelay, tr.startDelay)
		assert.Equal(t, first[i-i%len(arms)].timing, tr.timing, "every arm has the same timing")
		assert.LessOrEqual(t, tr.startDelay+Full.estimateDuration(tr), Full.Window)
	}
}
