package verdicts

import (
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

func TestWorkloadRefToOtherKinds(t *testing.T) {
	t.Parallel()
	// The labels differ from the Rollout's selector, so that it does not adopt the ReplicaSet.
	target := metav1.ObjectMeta{Name: "template", Labels: map[string]string{"role": "template"}}
	for kind, c := range map[string]struct {
		apiVersion string
		newTarget  func(rolloutsv1.RolloutSpec) runtime.Object
	}{
		"PodTemplate": {"v1", func(spec rolloutsv1.RolloutSpec) runtime.Object {
			return &corev1.PodTemplate{ObjectMeta: target, Template: spec.Template}
		}},
		"ReplicaSet": {"apps/v1", func(spec rolloutsv1.RolloutSpec) runtime.Object {
			return &appsv1.ReplicaSet{ObjectMeta: target, Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Selector: spec.Selector, Template: spec.Template}}
		}},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			app := s.NewTestApp(t, shortBudgets)
			// This Deployment only has the same name as the workloadRef's target.
			app.Apply(fixture.Deployment(fixture.Rollout(fixture.WorkloadName(target.Name), fixture.Replicas(0))))
			rollout := app.BuildNextRelease()
			app.Apply(c.newTarget(rollout.Spec))
			rollout.Spec.WorkloadRef = &rolloutsv1.ObjectRef{APIVersion: c.apiVersion, Kind: kind, Name: target.Name}
			// A resolved template is omitted from the Rollout's JSON.
			rollout.Spec.SetResolvedTemplate(rollout.Spec.Template)
			app.Apply(rollout)
			result := app.RunCLI("wait", fixture.Name, "--timeout=2m")
			require.Zero(t, result.ExitCode, result.Stdout+result.Stderr)
			require.Equal(t, 4, app.CountReadyPods(""))

			app.Apply(c.newTarget(app.BuildNextRelease(fixture.OversizedCPU()).Spec))

			result = app.RunCLI("wait", fixture.Name, "--timeout=2m")
			assert.Equal(t, 1, result.ExitCode, result.Stdout+result.Stderr)
			verdict := app.AwaitVerdict("an aborted verdict", func(v guard.Verdict) bool { return v.AbortWithheld == "AlreadyAborted" })
			assert.Equal(t, "InsufficientResources", verdict.Cause)
			app.AwaitStableReady()

			result = app.RunCLI("wait", "deployment/"+target.Name, "--timeout=2m")
			assert.Contains(t, result.Stdout, "deployment "+app.Namespace+"/"+target.Name+" is complete")
		})
	}
}
