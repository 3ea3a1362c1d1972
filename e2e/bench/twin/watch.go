package twin

import (
	"context"
	"slices"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	rolloutinformers "github.com/argoproj/argo-rollouts/pkg/client/informers/externalversions"
	rolloutlisters "github.com/argoproj/argo-rollouts/pkg/client/listers/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// listers holds the informer caches from which releases are sampled. Polling per release would load
// the cluster.
type listers struct {
	rollouts     rolloutlisters.RolloutLister
	pods         corelisters.PodLister
	replicaSets  appslisters.ReplicaSetLister
	statefulSets appslisters.StatefulSetLister
	daemonSets   appslisters.DaemonSetLister
	deployments  appslisters.DeploymentLister
}

func startInformers(ctx context.Context, c *cluster.Cluster) listers {
	core, argo := informers.NewSharedInformerFactory(c.Kube, 0), rolloutinformers.NewSharedInformerFactory(c.Rollouts, 0)
	apps := core.Apps().V1()
	caches := listers{
		argo.Argoproj().V1alpha1().Rollouts().Lister(), core.Core().V1().Pods().Lister(),
		apps.ReplicaSets().Lister(), apps.StatefulSets().Lister(), apps.DaemonSets().Lister(), apps.Deployments().Lister(),
	}
	core.Start(ctx.Done())
	argo.Start(ctx.Done())
	core.WaitForCacheSync(ctx.Done())
	argo.WaitForCacheSync(ctx.Done())
	return caches
}

func (caches listers) listPods(namespace string) []*corev1.Pod {
	pods, _ := caches.pods.Pods(namespace).List(labels.Set{"app": fixture.Name}.AsSelector()) // Listing from a cache returns no error.
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// sample is the state of a release at one point in time.
type sample struct {
	// serving counts the ready pods that receive traffic, up to the Rollout's replicas.
	serving int32
	// ready is true if all pods of the new revision are ready, and it is promoted or awaits manual
	// promotion.
	ready, promoted, aborted bool
	// containerStarted is true if a new container has run. crashing is true if at least half of the
	// new pods have terminated twice.
	containerStarted, crashing bool
}

func getRevisionHash(pod *corev1.Pod) string {
	return pod.Labels[rolloutsv1.DefaultRolloutUniqueLabelKey] + pod.Labels[appsv1.ControllerRevisionHashLabelKey] + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}

// getAsRollout returns the Rollout, or an equivalent one for another kind. In that case status.abort
// is true for a paused Deployment, and for a StatefulSet or DaemonSet with GuardStalled=True.
func (r *release) getAsRollout() *rolloutsv1.Rollout {
	if rollout, err := r.listers.rollouts.Rollouts(r.Namespace).Get(fixture.Name); err == nil {
		return rollout
	}
	rollout := fixture.Rollout(fixture.Replicas(r.trial.Workload.Replicas))
	if d, err := r.listers.deployments.Deployments(r.Namespace).Get(fixture.Name); err == nil {
		rollout.Status.Abort = d.Spec.Paused
	} else if set, err := r.listers.statefulSets.StatefulSets(r.Namespace).Get(fixture.Name); err == nil {
		rollout.Status.Abort = slices.ContainsFunc(set.Status.Conditions, func(c appsv1.StatefulSetCondition) bool {
			return c.Type == stalledCondition && c.Status == corev1.ConditionTrue
		})
	} else if set, err := r.listers.daemonSets.DaemonSets(r.Namespace).Get(fixture.Name); err == nil {
		rollout.Status.Abort = slices.ContainsFunc(set.Status.Conditions, func(c appsv1.DaemonSetCondition) bool {
			return c.Type == stalledCondition && c.Status == corev1.ConditionTrue
		})
	}
	if rollout.Status.StableRS = r.stableHash; !slices.ContainsFunc(r.listers.listPods(r.Namespace), func(pod *corev1.Pod) bool { return getRevisionHash(pod) == r.stableHash }) {
		rollout.Status.StableRS = ""
	}
	return rollout
}

const stalledCondition = "GuardStalled"

func (r *release) takeSample() (s sample) {
	rollout, stableHash := r.getAsRollout(), r.stableHash
	var pods, ready, crashing int
	for _, pod := range r.listers.listPods(r.Namespace) {
		hash, isReady := getRevisionHash(pod), scenario.IsPodReady(*pod)
		if isReady && receivesTraffic(rollout, hash) {
			s.serving = min(s.serving+1, *rollout.Spec.Replicas)
		}
		if hash == stableHash {
			continue
		}
		if pods++; isReady {
			ready++
		}
		for _, c := range pod.Status.ContainerStatuses {
			s.containerStarted = s.containerStarted || c.State.Waiting == nil || c.LastTerminationState.Terminated != nil
			if c.RestartCount > 1 || c.RestartCount == 1 && c.State.Running == nil {
				crashing++
			}
		}
	}
	s.promoted, s.aborted, s.crashing = rollout.Status.StableRS != stableHash, rollout.Status.Abort, crashing > 0 && 2*crashing >= pods
	desired := *rollout.Spec.Replicas
	if rs, err := r.listers.replicaSets.ReplicaSets(r.Namespace).Get(fixture.Name + "-" + rollout.Status.CurrentPodHash); err == nil && !s.promoted {
		desired = *rs.Spec.Replicas
	}
	s.ready = !s.aborted && ready == pods && ready >= max(1, int(desired)) && (s.promoted || awaitsManualPromotion(rollout))
	return s
}

func receivesTraffic(r *rolloutsv1.Rollout, hash string) bool {
	switch weights := r.Status.Canary.Weights; {
	case r.Spec.Strategy.BlueGreen != nil:
		return hash == r.Status.BlueGreen.ActiveSelector
	case weights != nil:
		return hash == weights.Stable.PodTemplateHash && weights.Stable.Weight > 0 || hash == weights.Canary.PodTemplateHash && weights.Canary.Weight > 0
	}
	return true
}

func awaitsManualPromotion(r *rolloutsv1.Rollout) bool {
	if len(r.Status.PauseConditions) == 0 {
		return false
	} else if blueGreen := r.Spec.Strategy.BlueGreen; blueGreen != nil {
		return blueGreen.AutoPromotionSeconds == 0
	}
	return slices.ContainsFunc(r.Spec.Strategy.Canary.Steps, func(s rolloutsv1.CanaryStep) bool { return s.Pause != nil && s.Pause.Duration == nil })
}
