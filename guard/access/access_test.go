package access

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestFloodIsRateLimitedAndEvictsNoGrant(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Now())
	cache, reviewCount := newReviewCache[int, bool](clock), 0
	authorize := func(token int) (bool, error) {
		return cache.get(t.Context(), token, func(context.Context) (bool, error) { reviewCount++; return token == 0, nil })
	}
	for token := range 10 * cacheSize {
		allowed, err := authorize(token)
		assert.Equal(t, token == 0, allowed)
		assert.Equal(t, token >= reviewBurst, errors.Is(err, errRateLimited))
	}
	allowed, err := authorize(0)
	require.NoError(t, err)
	assert.True(t, allowed)
	assert.Equal(t, reviewBurst, reviewCount)

	clock.Step(grantTTL + time.Second)
	_, err = authorize(0)
	require.NoError(t, err)
	assert.Equal(t, reviewBurst+1, reviewCount, "a grant expires after grantTTL")
}

func TestReviewErrorIsNotCached(t *testing.T) {
	cache := newReviewCache[int, bool](clocktesting.NewFakeClock(time.Now()))
	_, err := cache.get(t.Context(), 1, func(context.Context) (bool, error) { return false, errors.New("unreachable") })
	require.Error(t, err)
	allowed, err := cache.get(t.Context(), 1, func(context.Context) (bool, error) { return true, nil })
	require.NoError(t, err)
	assert.True(t, allowed)
}
