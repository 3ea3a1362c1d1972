package kinds

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

func runForEachSetKind(t *testing.T, test func(*testing.T, fixture.Kind)) {
	t.Parallel()
	for _, kind := range []fixture.Kind{fixture.KindStatefulSet, fixture.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) { t.Parallel(); test(t, kind) })
	}
}

func TestHopelessUpdateStallsUntilFixed(t *testing.T) {
	runForEachSetKind(t, func(t *testing.T, kind fixture.Kind) {
		app := newStableApp(t, kind)

		app.ApplyRelease(fixture.OversizedCPU())

		v := app.AwaitStatus(guard.Stalled)
		assert.Equal(t, 15*time.Second, v.StallsAt.Sub(v.Since))
		assert.Equal(t, []string{"InsufficientResources", "NotARollout"}, []string{v.Cause, v.AbortWithheld})
		assert.Contains(t, app.AwaitCondition(metav1.ConditionTrue).Message, "CPU request 100m → 64")
		assert.Equal(t, v.Message, app.ReplaySnapshot().Message)
		assert.Equal(t, 1, app.RunCLI("wait", app.Name()).ExitCode)
		assert.Contains(t, app.RunCLI("explain", app.Name()).Stdout, "too small for 64 CPUs")
		app.WaitUntil("a GuardStalled Event", func() bool { return len(app.ListEvents("GuardStalled")) == 1 })
		stalled, err := s.Guard.SumMetric(t.Context(), "rollout_guard_workload_status", "namespace="+app.Namespace, "status=stalled")
		require.NoError(t, err)
		assert.InDelta(t, 1, stalled, 0)

		app.ApplyRelease()
		if kind == fixture.KindStatefulSet {
			command := "`kubectl delete pod web-2 -n " + app.Namespace + "`"
			app.WaitUntil(command, func() bool { return strings.Contains(app.GetStalledCondition().Message, command) })
			app.Delete(&corev1.Pod{Name: "web-2"})
		}
		assert.Zero(t, app.RunCLI("wait", app.Name(), "--timeout=90s").ExitCode)
		app.AwaitCondition("")
	})
}

func TestSlowUpdateNeverStalls(t *testing.T) {
	runForEachSetKind(t, func(t *testing.T, kind fixture.Kind) {
		app := newStableApp(t, kind, shortBudgets)
		app.ApplyRelease(fixture.KubeletFault(kubelet.Fault{StartupDelay: 12 * time.Second}))
		assert.Zero(t, app.RunCLI("wait", app.Name(), "--timeout=2m").ExitCode)
		assert.Equal(t, 3, app.CountReadyPods(""))
		assert.Empty(t, app.ListEvents("GuardStalled"))
	})
}

func TestPodCreationDenied(t *testing.T) {
	runForEachSetKind(t, func(t *testing.T, kind fixture.Kind) {
		app := newStableApp(t, kind, shortBudgets)
		app.EnforcePodSecurity("baseline")
		app.ApplyRelease(fixture.HostPID())
		assert.Contains(t, app.AwaitCondition(metav1.ConditionTrue).Message, "AdmissionDenied: 1 of 1 new pods cannot be created: violates PodSecurity")
	})
}

func TestStatefulSetPausedByUpdateStrategy(t *testing.T) {
	t.Parallel()
	for name, strategy := range map[string]appsv1.StatefulSetUpdateStrategy{
		"partition": {RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}},
		"on delete": {Type: appsv1.OnDeleteStatefulSetStrategyType},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewTestApp(t, fixture.Replicas(3))
			app.Kind = fixture.KindStatefulSet
			for _, expectedOutput := range []string{"is complete", "is paused for a person"} {
				set := app.Kind.BuildWorkload(app.BuildNextRelease()).(*appsv1.StatefulSet)
				set.Spec.UpdateStrategy, set.Spec.PodManagementPolicy = strategy, appsv1.ParallelPodManagement
				app.Apply(set)
				assert.Contains(t, app.RunCLI("wait", app.Name(), "--timeout=90s").Stdout, expectedOutput)
			}
		})
	}
}

func TestStatefulSetWithMaxUnavailable(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, fixture.Replicas(3), shortBudgets)
	app.Kind = fixture.KindStatefulSet
	applyRelease := func(options ...fixture.Option) {
		set := app.Kind.BuildWorkload(app.BuildNextRelease(options...)).(*appsv1.StatefulSet)
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: new(intstr.FromInt32(2))}
		app.Apply(set)
	}
	applyRelease()
	require.Zero(t, app.RunCLI("wait", app.Name(), "--timeout=90s").ExitCode)

	applyRelease(fixture.OversizedCPU())

	assert.Contains(t, app.AwaitCondition(metav1.ConditionTrue).Message, "InsufficientResources: 2 of 2 new pods cannot be scheduled")
	assert.Equal(t, 1, app.CountReadyPods(""))
}

func TestUnboundVolumeClaimTemplate(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, fixture.Annotation("rollout-guard/progress-deadline", "10s"), shortBudgets)
	app.Kind = fixture.KindStatefulSet
	set := app.Kind.BuildWorkload(app.BuildNextRelease()).(*appsv1.StatefulSet)
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*fixture.PersistentVolumeClaim("data", "typo")}
	set.Spec.Template.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	assert.Contains(t, app.RunCLI("preflight", "-f", writeManifest(t, set)).Stdout, `StorageClass "typo" is neither`)

	app.Apply(set)

	assert.Equal(t, "VolumeUnbound", app.AwaitStatus(guard.Stalled).Cause)
}

func TestDaemonSetSurgeWithHostPort(t *testing.T) {
	t.Parallel()
	app := newStableApp(t, fixture.KindDaemonSet, shortBudgets, fixture.HostPort(9100))
	set := app.Kind.BuildWorkload(app.BuildNextRelease(fixture.CPU("200m"))).(*appsv1.DaemonSet)
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))}
	set.Annotations["rollout-guard/progress-deadline"] = "15s"

	app.Apply(set)

	assert.Equal(t, "HostPort", app.AwaitStatus(guard.Stalled).Cause)
}

func TestUndersizedNodeDoesNotStallDaemonSet(t *testing.T) {
	t.Parallel()
	app := newStableApp(t, fixture.KindDaemonSet, shortBudgets, fixture.Annotation("rollout-guard/progress-deadline", "5s"))

	node := app.AddNode(fixture.Allocatable(corev1.ResourceCPU, "50m"))

	v := app.AwaitVerdict("a finding that never stalls", func(v guard.Verdict) bool { return v.Cause != "" && v.StallsAt.IsZero() })
	assert.Contains(t, v.Message, node.Name)
	assert.Zero(t, app.RunCLI("wait", app.Name(), "--timeout=30s").ExitCode)
}

func TestDeploymentWithRejectedReplicaSet(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, shortBudgets)
	app.Kind = fixture.KindDeployment
	quota := fixture.CPUQuota("8")
	quota.Spec.Hard["count/replicasets.apps"] = resource.MustParse("0")
	app.ApplyQuota(quota)

	app.ApplyRelease()

	assert.Equal(t, "QuotaExceeded", app.AwaitCondition(metav1.ConditionTrue).Reason)
}
