package analysis

import (
	"fmt"
	"testing"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// BenchmarkEvaluate shows that the cost is that of the nodes plus that of the
// pods, not their product.
func BenchmarkEvaluate(b *testing.B) {
	for name, addPod := range map[string]func(*snapshotBuilder){
		"healthy": func(w *snapshotBuilder) { w.addReadyPod(w.newRevision) },
		"unschedulable": func(w *snapshotBuilder) {
			w.addEvent(w.addOversizedPod().UID, model.EventFailedScheduling, poolAtLimit, 1, 1)
		},
		"image": func(w *snapshotBuilder) {
			w.addEvent(w.addWaitingPod("ErrImagePull", tagMissing).UID, model.EventFailed, failedToPull+tagMissing, 1, 9)
		},
	} {
		for _, size := range []struct{ pods, nodes int }{{1, 10}, {1, 5000}, {1000, 5000}} {
			b.Run(fmt.Sprintf("%s/pods=%d/nodes=%d", name, size.pods, size.nodes), func(b *testing.B) {
				w := newSnapshotBuilder()
				for i := range size.nodes {
					w.addNode(fmt.Sprint("node-", i), "8")
				}
				for range size.pods {
					addPod(w)
				}
				w.evaluate(10)
				for b.Loop() {
					w.Cluster.NodeFits.Clear()
					EvaluateOnce(&w.Snapshot, w.policy, at(10))
				}
			})
		}
	}
}

func BenchmarkADaemonSetThatFitsNoneOfItsNodes(b *testing.B) {
	for _, count := range []int{500, 5000} {
		w := newSnapshotBuilder()
		for i := range count {
			w.addNode(fmt.Sprint("n", i), "8")
			w.addPodOnFullNodes().Pending.PinnedNode = fmt.Sprint("n", i)
		}
		w.evaluate(0)
		b.Run(fmt.Sprint(count, " nodes"), func(b *testing.B) {
			for b.Loop() {
				EvaluateOnce(&w.Snapshot, w.policy, at(100))
			}
		})
	}
}
