package analysis

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// faultInjectors each give the new ReplicaSet a persistent fault.
var faultInjectors = []func(*snapshotBuilder){
	func(w *snapshotBuilder) { w.addOversizedPod() },
	func(w *snapshotBuilder) { w.addPodOnFullNodes() },
	func(w *snapshotBuilder) {
		w.addUnschedulablePod("1", "1 Too many pods, 1 node(s) didn't match pod anti-affinity rules")
	},
	func(w *snapshotBuilder) { w.addUnschedulablePod("1", "2 node(s) didn't match pod affinity rules") },
	func(w *snapshotBuilder) { w.addPodOnFullNodes().Pending.Refusal = model.Condition{} },
	func(w *snapshotBuilder) {
		w.addEvent(w.addOversizedPod().UID, model.EventFailedScheduling, noInstance, 2, 2)
	},
	func(w *snapshotBuilder) {
		w.addEvent(w.addPodOnFullNodes().UID, model.EventNotTriggerScaleUp, groupAtLimit, 9, 9)
	},
	func(w *snapshotBuilder) { w.setCreateFailure(quotaUsedUp) },
	func(w *snapshotBuilder) { w.setCreateFailure(aboveQuota) },
	func(w *snapshotBuilder) { w.setCreateFailure(webhookIsDown) },
	func(w *snapshotBuilder) { w.addPodWithoutSecret() },
	func(w *snapshotBuilder) { w.addPullFailure(tagMissing, 85) },
	func(w *snapshotBuilder) { w.addPullFailure(pullRefused, 85) },
	func(w *snapshotBuilder) { w.addWaitingPod("InvalidImageName", "invalid reference format") },
	func(w *snapshotBuilder) { w.addCrashingPod(w.newRevision, 4, 85) },
	func(w *snapshotBuilder) { w.addFlappingPod(2, 35) },
	func(w *snapshotBuilder) { w.addBoundPod(w.newRevision) },
	func(w *snapshotBuilder) { w.addUnreadyPod() },
	func(w *snapshotBuilder) { w.addProbeFailure("HTTP probe failed with statuscode: 404") },
}

// capacitySignals each add evidence that capacity is being added.
var capacitySignals = []func(*snapshotBuilder){
	func(w *snapshotBuilder) { w.addNodePool(longAgo) },
	func(w *snapshotBuilder) { w.addNodePool(5) },
	func(w *snapshotBuilder) { w.status = &model.AutoscalerStatus{ScalingUp: true} },
	func(w *snapshotBuilder) { w.addNode("booting", "128", newTaint(corev1.TaintNodeNotReady, 5)) },
	func(w *snapshotBuilder) { w.stable.ScaleDownScheduled = true },
	func(w *snapshotBuilder) { w.nodes[0].Provider = "aws" },
	func(w *snapshotBuilder) {
		for _, pod := range w.newRevision.Pods {
			w.addEvent(pod.UID, model.EventNominated, nominated, 12, 12)
		}
	},
	func(w *snapshotBuilder) {
		for _, pod := range w.newRevision.Pods {
			if pod.Pending != nil {
				pod.Pending.Nominated = true
			}
		}
	},
}

// shapes each select a Rollout strategy or step.
var shapes = []func(*snapshotBuilder){
	func(*snapshotBuilder) {},
	func(w *snapshotBuilder) { w.pause(never) },
	func(w *snapshotBuilder) { w.pause(200) },
	func(w *snapshotBuilder) { w.Workload.Holding = true },
	func(w *snapshotBuilder) { w.Workload.Replicas = 6 },
	func(w *snapshotBuilder) { w.rollout().RoutesTraffic, w.Workload.CanaryWeight = true, 20 },
	func(w *snapshotBuilder) {
		w.rollout().RoutesTraffic, w.Workload.CanaryWeight, w.Workload.Traits.GrowsStableFirst, w.Workload.Replicas = true, 50, true, 4
	},
	func(w *snapshotBuilder) {
		w.Workload.ActiveService, w.rollout().ActiveHash, w.ServedHash = "web", "old", "old"
	},
	func(w *snapshotBuilder) {
		w.Workload.ActiveService, w.rollout().ActiveHash, w.ServedHash = "web", "old", "new"
	},
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// forRandomSnapshots checks a property on seeded updates with one to four faults.
func forRandomSnapshots(t *testing.T, property func(*snapshotBuilder, *rand.Rand, string)) {
	t.Helper()
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := newSnapshotBuilder()
		w.policy.HopelessAfter = time.Duration(1+random.IntN(30)) * time.Second
		w.policy.DoubtfulAfter = w.policy.HopelessAfter + time.Duration(random.IntN(90))*time.Second
		w.Workload.Deadline = time.Duration(30+random.IntN(900)) * time.Second
		for range 1 + random.IntN(4) {
			pick(random, faultInjectors)(w)
		}
		for range random.IntN(3) {
			w.addReadyPod(w.newRevision)
		}
		for range random.IntN(3) {
			pick(random, shapes)(w)
		}
		if random.IntN(3) == 0 {
			pick(random, capacitySignals)(w)
		}
		property(w, random, fmt.Sprint("seed ", seed))
	}
}

// findFirstStall advances to each Expires, as the service does, and returns the second of the stall, or never.
func findFirstStall(w *snapshotBuilder) int {
	for now := 0; ; {
		v := w.evaluate(now)
		if v.Status == Stalled {
			return now
		} else if v.Expires.IsZero() {
			return never
		}
		now = int(v.Expires.Sub(at(0)) / time.Second)
	}
}

func TestVerdictIsIndependentOfInputOrder(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, random *rand.Rand, seed string) {
		now := random.IntN(700)
		expected := w.evaluate(now)
		shuffle(random, w.nodes)
		shuffle(random, w.pools)
		shuffle(random, w.Groups)
		shuffle(random, w.newRevision.Pods)
		for _, events := range w.Events {
			shuffle(random, events)
		}
		require.Equal(t, expected, w.evaluate(now), seed)
	})
}

func TestALastingFaultStallsButNotBeforeItsBudget(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, _ *rand.Rand, seed string) {
		stall := findFirstStall(w)
		if stall == never {
			require.True(t, w.Workload.Holding, "%s: only a hold waits for ever", seed)
			return
		}
		require.NotEqual(t, Stalled, w.evaluate(stall-1).Status, seed)
		v := w.evaluate(stall)
		budget := map[model.Outlook]time.Duration{model.Hopeless: w.policy.HopelessAfter, model.Doubtful: w.policy.DoubtfulAfter, model.Hopeful: w.Workload.Deadline}
		if !strings.Contains(v.Message, "ready between crashes") {
			require.GreaterOrEqual(t, at(stall).Sub(v.Since), budget[v.Outlook], seed)
		}
		require.Equal(t, Stalled, w.evaluate(stall+5000).Status, seed)
	})
}

func TestPendingCapacityNeverShortensATimeout(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, random *rand.Rand, seed string) {
		without := findFirstStall(w)
		pick(random, capacitySignals)(w)
		if with := findFirstStall(w); with != never {
			require.NotEqual(t, never, without, seed)
			require.GreaterOrEqual(t, with, without, "%s: %s", seed, w.evaluate(with).Message)
		}
	})
}

func TestOtherReplicaSetsFaultsNeverChangeTheStatus(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, random *rand.Rand, seed string) {
		now := random.IntN(700)
		expected := w.evaluate(now)
		newRevision := w.newRevision
		w.newRevision = pick(random, model.PodGroups{w.stable, {Name: "web-older", UID: "older", Hash: "older"}})
		if w.newRevision != w.stable {
			w.Groups = append(w.Groups, w.newRevision)
		}
		pick(random, faultInjectors)(w)
		w.newRevision = newRevision
		got := w.evaluate(now)
		require.Equal(t, expected.Status, got.Status, seed)
		require.Equal(t, expected.Findings, got.Findings, seed)
	})
}

func TestAVerdictHoldsUntilItExpires(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, random *rand.Rand, seed string) {
		v, last := w.evaluate(random.IntN(200)), 100000
		if !v.Expires.IsZero() {
			last = int(v.Expires.Sub(at(0))/time.Second) - 1
		}
		require.Equal(t, v, w.evaluate(last), seed)
	})
}

func TestNoAbortReducesAvailability(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, random *rand.Rand, seed string) {
		v := w.evaluate(random.IntN(1200))
		if !v.Abort {
			return
		}
		require.NotEqual(t, "new", w.ServedHash, "%s: the active Service has switched", seed)
		serves := w.Workload.CanaryWeight > 0 || v.Pods.Ready > 0 && w.Workload.ActiveService == ""
		if serves && w.stable.Desired < w.Workload.Replicas {
			require.NotContains(t, []model.Cause{diagnose.AdmissionDenied, scheduling.NoScheduler}, v.Cause, "%s: stable could not grow", seed)
		}
	})
}

func TestCrashingPodsAlwaysStallBeforeATimedPauseEnds(t *testing.T) {
	forRandomSnapshots(t, func(w *snapshotBuilder, random *rand.Rand, seed string) {
		end := 20 + random.IntN(300)
		w.pause(end)
		pick(random, evidenceSources)(w)
		for range 1 + len(w.newRevision.Pods) {
			w.addFlappingPod(1, 17)
		}
		require.Equal(t, Stalled, w.evaluate(max(17, end-10)).Status, seed)
	})
}
