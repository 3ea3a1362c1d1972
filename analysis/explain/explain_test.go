package explain_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/explain"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
)

const batchTaint = `taints: [{key: dedicated, value: batch, effect: NoSchedule}]`

func listChangeTexts(c explain.Candidate) (texts []string) {
	for _, change := range c.Changes {
		texts = append(texts, change.Text)
	}
	return texts
}

func TestExplainListsEveryRejection(t *testing.T) {
	state := fittest.NewState(fittest.NewNode("a", "disk: hdd", batchTaint+", unschedulable: true"), fittest.NewPod("db", "6", "nodeName: a"))
	pod := fittest.NewPod("web", "3", "nodeSelector: {disk: sdd}, "+fittest.FormatAffinity("podAntiAffinity", "db", "kubernetes.io/hostname"))

	p := explain.Explain(pod, state)

	assert.Equal(t, explain.No, p.Fits)
	assert.Equal(t, []explain.Reason{
		{Cause: "NodeAffinity", Text: "no label disk=sdd"},
		{Cause: "UntoleratedTaint", Text: "taint dedicated=batch:NoSchedule"},
		{Cause: "NodeUnavailable", Text: "cordoned"},
		{Cause: "InsufficientResources", Text: "too full for 3 CPUs (at most 2 free)"},
		{Cause: "PodAntiAffinity", Text: "a pod with app=db is on the node"},
	}, p.Groups[0].Reasons)
	assert.Equal(t, []explain.Unmatched{{Rule: "disk=sdd", Values: []string{"hdd"}}}, p.Unmatched)
	// Removing shop/db also resolves the anti-affinity.
	assert.Equal(t, []string{
		"Change disk=sdd in its nodeSelector to disk=hdd.",
		"Tolerate dedicated=batch:NoSchedule, if the pod belongs there.",
		"Uncordon the node.",
		"Free 1 CPU, for example by moving shop/db, or lower the request to 2.",
	}, listChangeTexts(p.Nearest[0]))
	assert.Equal(t, "sdd", pod.Spec.NodeSelector["disk"])
	assert.Len(t, state.PodsOn("a"), 1)
}

func TestOneChangeCanRequireAnother(t *testing.T) {
	state := fittest.NewState(fittest.NewNode("a", "", ""), fittest.NewPod("db", "8", "nodeName: a"))

	p := explain.Explain(fittest.NewPod("web", "1", fittest.FormatAffinity("podAffinity", "db", "kubernetes.io/hostname")), state)

	require.Len(t, p.Nearest[0].Changes, 2)
	assert.Equal(t, explain.RelaxPodAffinity, p.Nearest[0].Changes[1].Action)
}

func TestChangesKeepHealthTaintsDaemonsAndRequests(t *testing.T) {
	daemon := fittest.NewPod("logs", "1", "nodeName: a")
	daemon.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}
	state := fittest.NewState(fittest.NewNode("a", "", `taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]`),
		daemon, fittest.NewPod("db", "6900m", "nodeName: a"))

	assert.Equal(t, []string{
		"Repair the node, or wait for it: it is unavailable (node.kubernetes.io/disk-pressure:NoSchedule).",
		"Lower the CPU request from 64 to 7.",
		"Free 6.9 CPUs, for example by moving shop/db.",
	}, listChangeTexts(explain.Explain(fittest.NewPod("web", "64", ""), state).Nearest[0]))
	assert.Empty(t, explain.Explain(fittest.NewPod("web", "1", "overhead: {example.com/gpu: 1}"), state).Nearest)
}

func TestUncheckedFilterMakesFitUnknown(t *testing.T) {
	state := fittest.NewState(fittest.NewNode("a", "", ""))
	assert.Equal(t, explain.Yes, explain.Explain(fittest.NewPod("web", "1", ""), state).Fits)
	for _, spec := range []string{"schedulerName: volcano", "resourceClaims: [{name: gpu}]", "volumes: [{name: v, persistentVolumeClaim: {claimName: v}}]"} {
		p := explain.Explain(fittest.NewPod("web", "1", spec), state)
		assert.Equal(t, explain.Unknown, p.Fits, spec)
		assert.Len(t, p.Unchecked, 1, spec)
	}

	state.Listed.Clear()
	assert.Equal(t, explain.Unknown, explain.Explain(fittest.NewPod("web", "1", ""), state).Fits)
	assert.Equal(t, explain.No, explain.Explain(fittest.NewPod("web", "1", ""), fittest.NewState()).Fits)
}

// buildNodePools returns nodes in ten pools, each node with podsPerNode pods of 250m CPU.
func buildNodePools(nodes, podsPerNode int) (objects []runtime.Object) {
	filler := fittest.NewPod("filler", "250m", "")
	for i := range nodes {
		node := fittest.NewNode(fmt.Sprint("node-", i), fmt.Sprintf("pool: p%d, zone: z%d", i%10, i%3), "")
		objects = append(objects, node)
		for k := range podsPerNode {
			pod := *filler
			pod.Name, pod.Spec.NodeName = fmt.Sprint("filler-", i, "-", k), node.Name
			objects = append(objects, &pod)
		}
	}
	return objects
}

func TestRelevantNodesAreBounded(t *testing.T) {
	state := fittest.NewState(buildNodePools(200, 0)...)
	for pod, expected := range map[*corev1.Pod]int{
		fittest.NewPod("web", "1", "nodeSelector: {pool: p1}"):  20,
		fittest.NewPod("web", "64", "nodeSelector: {pool: p1}"): 9,
		fittest.NewPod("web", "1", "nodeSelector: {pool: no}"):  9,
	} {
		assert.Len(t, explain.SelectRelevantNodes(pod, state), expected)
	}
}

// BenchmarkExplain uses Kubernetes' limits of 5,000 nodes and 150,000 pods. All nodes are full, so every pod is counted.
func BenchmarkExplain(b *testing.B) {
	objects := buildNodePools(5000, 30)
	pod := fittest.NewPod("web", "2", fittest.FormatAffinity("podAntiAffinity", "web", "kubernetes.io/hostname")+
		`, topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]`)
	for b.Loop() {
		state := fittest.NewState(objects...)
		explain.SelectRelevantNodes(pod, state)
		require.NotEmpty(b, explain.Explain(pod, state).Nearest)
	}
}
