package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestClockTracksServerTime(t *testing.T) {
	local := clocktesting.NewFakeClock(time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC))
	c := &Clock{local: local}
	// One Clock is reused, so it must also follow a server clock that is set.
	for _, skew := range []time.Duration{0, -time.Minute - 300*time.Millisecond, time.Hour, 0} {
		for range 30 {
			sent := local.Now()
			local.Step(10 * time.Millisecond)
			c.observe(sent, sent.Add(skew).Truncate(time.Second), local.Now())
			assert.False(t, c.Now().After(local.Now().Add(skew)), "Now must not be ahead of the server")
			local.Step(5027 * time.Millisecond)
		}
		assert.WithinDuration(t, local.Now().Add(skew), c.Now(), 50*time.Millisecond)
	}
	assert.Equal(t, local.Now(), c.Now(), "a correct local clock gets no offset")
}
