package tools

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

const (
	roundCount    = 10
	casesPerRound = 50
)

// A testCase is one random pod and the output of explain for it.
type testCase struct {
	pod       *corev1.Pod
	output    string
	placement placement
}

// coverageStats shows that the cases cover every scheduler filter and every suggested change.
type coverageStats struct {
	fits, refused, scheduledAfterChanges int
	causes, actions                      sets.Set[string]
}

// This test must not be parallel: its pods have no nodeSelector, so no other test's nodes may exist.
func TestExplainAgreesWithScheduler(t *testing.T) {
	stats := coverageStats{causes: sets.New[string](), actions: sets.New[string]()}
	for round := range roundCount {
		passed := t.Run(fmt.Sprint("seed ", round), func(t *testing.T) {
			f, g := newClusterFixture(t), generator{rand.New(rand.NewPCG(7, uint64(round)))}
			f.populate(g)
			f.compareWithScheduler(f.explainRandomPods(g), &stats)
		})
		require.True(t, passed)
	}
	t.Logf("%d fit, %d were refused, and %d of those were scheduled after the suggested changes", stats.fits, stats.refused, stats.scheduledAfterChanges)
	assert.Equal(t, roundCount*casesPerRound, stats.fits+stats.refused)
	assert.Greater(t, stats.fits, 100)
	assert.Greater(t, stats.scheduledAfterChanges, 100)
	assert.Subset(t, stats.causes.UnsortedList(), strings.Fields(`InsufficientResources TooManyPods UntoleratedTaint NodeAffinity
		PodAffinity PodAntiAffinity TopologySpread HostPort VolumeZoneConflict NodeUnavailable`))
	assert.Subset(t, stats.actions.UnsortedList(), strings.Fields(`SetSelector DropSelector DropNodeAffinity Tolerate RestoreNode
		LowerRequest MovePods DropHostPort RelaxPodAffinity RelaxPodAntiAffinity RelaxSpread`))
}

func (f *clusterFixture) explainRandomPods(g generator) []*testCase {
	testCases := make([]*testCase, casesPerRound)
	for i := range testCases {
		name := fmt.Sprint("case-", i)
		labels := map[string]string{"app": pick(g, apps...), "case": name}
		testCases[i] = &testCase{pod: &corev1.Pod{Namespace: f.namespace, Name: name, Labels: labels, Spec: g.newPodSpec()}}
		f.createGatedDeployment(testCases[i].pod)
	}
	f.await("the gated pods", func(ctx context.Context) (bool, error) {
		deployments, err := s.Cluster.Kube.AppsV1().Deployments(f.namespace).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(deployments.Items, func(g appsv1.Deployment) bool { return g.Status.Replicas == 0 }), err
	})
	results := make([]guard.Result, len(testCases))
	var runs errgroup.Group
	runs.SetLimit(4)
	for i, c := range testCases {
		runs.Go(func() (err error) {
			results[i], err = guard.Run(f.Context(), s.Cluster.Kubeconfig, nil, "explain", "deployment/"+c.pod.Name, "-n", f.namespace, "-o", "json")
			return err
		})
	}
	require.NoError(f, runs.Wait())
	for i, c := range testCases {
		c.output, c.placement = results[i].Stdout, decodeStdout[explanation](f.T, results[i]).Placement
		require.Contains(f, []string{"yes", "no"}, c.placement.Fits, c.output)
	}
	return testCases
}

// compareWithScheduler submits the unschedulable cases first, before any pod is added or deleted.
func (f *clusterFixture) compareWithScheduler(testCases []*testCase, stats *coverageStats) {
	refused := slices.DeleteFunc(slices.Clone(testCases), func(c *testCase) bool { return c.placement.Fits == "yes" })
	for _, c := range refused {
		node, refusal := f.schedulePod(c.pod, false)
		require.Empty(f, node, c.output)
		require.NotEmpty(f, refusal)
		stats.refused++
		for _, group := range c.placement.Groups {
			for _, reason := range group.Reasons {
				stats.causes.Insert(reason.Cause)
			}
		}
	}
	for _, c := range testCases {
		if c.placement.Fits == "yes" {
			node, refusal := f.schedulePod(c.pod, true)
			require.NotEmpty(f, node, "%s\n%s", refusal, c.output)
			stats.fits++
		}
	}
	for i, c := range refused {
		if len(c.placement.Nearest) == 0 {
			// explain suggests no change only for a volume zone conflict or a missing device.
			require.True(f, c.pod.Spec.Volumes != nil || c.pod.Spec.Containers[0].Resources.Limits != nil, c.output)
			continue
		}
		candidate := c.placement.Nearest[i%len(c.placement.Nearest)]
		pod, undo := f.applyChanges(candidate, c.pod, stats.actions)
		node, refusal := f.schedulePod(pod, true)
		require.NotEmpty(f, node, "after the changes for %s: %s\n%s", candidate.Node, refusal, c.output)
		undo()
		stats.scheduledAfterChanges++
	}
}
