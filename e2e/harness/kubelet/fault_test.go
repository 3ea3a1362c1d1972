package kubelet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestFaultAnnotationRoundTrip(t *testing.T) {
	expected := Fault{Kind: Crash, ResolvesAfter: time.Minute, ResolvesAt: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), LogOutput: "panic"}
	var pod corev1.Pod
	expected.AnnotatePod(&pod.ObjectMeta)

	actual, err := decodeFault(&pod)

	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}
