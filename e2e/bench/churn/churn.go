// Package churn detects leaks. It repeatedly creates, aborts, fixes and deletes uniquely named
// Rollouts under one guard, and samples that guard's resource usage.
package churn

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

const (
	namespace = "churn"
	// createInterval keeps the load low enough to share a cluster with other benchmarks.
	createInterval = 5 * time.Second
)

var faults = []fixture.Option{
	fixture.OversizedCPU(),
	fixture.OnPool("absent"),
	fixture.VolumeClaim("absent"),
	fixture.KubeletFault(kubelet.Fault{Kind: kubelet.InvalidImageName}),
	fixture.KubeletFault(kubelet.Fault{Kind: kubelet.ImageNotFound, Backoff: time.Second}),
	fixture.KubeletFault(kubelet.Fault{Kind: kubelet.ConfigMapMissing}),
}

// Run starts one Rollout lifecycle per createInterval for duration, and returns the report.
func Run(t scenario.T, c *cluster.Cluster, duration time.Duration) fmt.Stringer {
	scenario.Env{Cluster: c}.NewApp(t, namespace)
	g, err := guard.Start(t.Context(), c, guard.Options{Namespace: namespace, Args: []string{"--namespace=" + namespace, "--default-mode=abort"}})
	scenario.Must(t, err)
	defer g.Kill()

	var samples []sample
	var completedRollouts atomic.Int32
	lifecycles, ctx := errgroup.WithContext(t.Context())
	ticks := time.Tick(createInterval)
	for n := 0; n < int(duration/createInterval) && ctx.Err() == nil; n++ {
		lifecycles.Go(func() error {
			defer completedRollouts.Add(1)
			return runLifecycle(ctx, c, fmt.Sprint("web-", n), faults[n%len(faults)])
		})
		<-ticks
		samples = append(samples, takeSample(t, g, int(completedRollouts.Load())))
	}
	scenario.Must(t, lifecycles.Wait())
	return buildReport(samples)
}

// runLifecycle creates the Rollout name, applies fault, waits for the abort, applies a fix and deletes
// it.
func runLifecycle(ctx context.Context, c *cluster.Cluster, name string, fault fixture.Option) error {
	rollouts := c.Rollouts.ArgoprojV1alpha1().Rollouts(namespace)
	var status rolloutsv1.RolloutStatus
	promoted := func() bool { return status.StableRS == status.CurrentPodHash }
	aborted := func() bool { return status.Abort }
	for version, release := range []struct {
		option fixture.Option
		isDone func() bool
	}{{fixture.CombineOptions(), promoted}, {fault, aborted}, {fixture.CombineOptions(), promoted}} {
		rollout := fixture.Rollout(fixture.OnPool(namespace), fixture.Replicas(1), fixture.Steps(), fixture.Budgets(2*time.Second, 3*time.Second),
			fixture.Image(fmt.Sprintf("registry.example/%s:%d", name, version)), release.option)
		rollout.Name, rollout.Spec.Selector.MatchLabels["app"], rollout.Spec.Template.Labels["app"] = name, name, name
		if err := c.Apply(ctx, namespace, rollout); err != nil {
			return err
		}
		previous := status.CurrentPodHash
		err := wait.PollUntilContextTimeout(ctx, time.Second, 5*time.Minute, false, func(ctx context.Context) (bool, error) {
			live, err := rollouts.Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return false, err
			}
			status = live.Status
			return status.CurrentPodHash != previous && release.isDone(), nil
		})
		if err != nil {
			return fmt.Errorf("version %d of %s is %s (%s): %w", version, name, status.Phase, status.Message, err)
		}
	}
	return rollouts.Delete(ctx, name, metav1.DeleteOptions{})
}
