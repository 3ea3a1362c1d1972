package twin

import (
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
)

// fault is one fault to inject into a release.
type fault struct {
	name string
	// waitReason is the evidence in the cluster, if any, that the release can still become ready.
	waitReason waitReason
	resolution resolution
	// inject deploys the first revision, applies the second, and resolves the fault.
	inject func(*release)
	// adjustConfig, if set, adapts the generated workloadConfig to the fault.
	adjustConfig func(*workloadConfig)
}

type waitReason string

const (
	noReason                waitReason = ""
	reasonTemplateDiff      waitReason = "template diff"
	reasonStartupBaseline   waitReason = "startup baseline"
	reasonProgress          waitReason = "progress"
	reasonPendingDependency waitReason = "pending dependency"
	reasonSharedFailure     waitReason = "shared failure"
	// reasonSlowStart applies to pods that have no fault but start slowly.
	reasonSlowStart waitReason = "slow start"
)

// resolution is the range of a fault's resolve delay, and the probability that it never resolves.
type resolution struct {
	minSeconds, maxSeconds int
	neverProbability       float64
}

var (
	persistent     = resolution{}
	maybeTransient = resolution{10, 500, 0.35}
	outage         = resolution{40, 300, 0.15}
)

var faults = []fault{
	// Faults that the release causes.
	{"Larger than every node", noReason, maybeTransient, injectOversizedPod, nil},
	{"Pod Security refuses a new field", noReason, maybeTransient, func(r *release) {
		r.deployBaseline()
		r.EnforcePodSecurity("baseline")
		r.startUpdate(fixture.HostPID())
		r.scheduleResolution(func() { r.EnforcePodSecurity("privileged") })
	}, nil},
	{"New tag missing", noReason, maybeTransient, injectKubeletFault(kubelet.ImageNotFound), nil},
	{"New Secret missing", noReason, maybeTransient, injectKubeletFault(kubelet.SecretMissing, fixture.EnvFromSecret()), nil},
	{"Crashes before it is ready", noReason, resolution{5, 200, 0.6}, injectKubeletFault(kubelet.Crash), nil},
	{"Crashes after 8 s, with no probe", noReason, persistent, func(r *release) {
		r.deployBaseline()
		noProbe := fixture.MutatePodSpec(func(p *corev1.PodSpec) { p.Containers[0].ReadinessProbe = nil })
		r.startUpdate(noProbe, r.withKubeletFault(kubelet.Fault{Kind: kubelet.Crash, RunDuration: 8 * time.Second, ReadyWhileRunning: true}))
	}, nil},
	{"Wrong probe path", noReason, persistent, func(r *release) {
		r.deployBaseline()
		r.startUpdate(fixture.ReadinessProbe("/redy", 80), r.withKubeletFault(kubelet.Fault{Kind: kubelet.NotReady, ProbeStatusCode: http.StatusNotFound}))
	}, nil},

	// Faults that the cluster causes, with no evidence that they will resolve.
	{"Pool full", noReason, maybeTransient, injectFullPool, nil},
	{"Quota used up", noReason, maybeTransient, injectExhaustedQuota, nil},

	// Faults for which the cluster shows a reason to wait.
	{"Registry refuses the image that stable runs", reasonTemplateDiff, outage, injectRegistryOutage, nil},
	{"Stable's Secret is deleted", reasonTemplateDiff, outage, injectDeletedSecret, nil},
	{"Quota set to zero", reasonTemplateDiff, outage, injectZeroQuota, nil},
	{"Policy denies all pods", reasonTemplateDiff, outage, injectDenyAllPolicy, nil},
	{"Scheduler stopped", reasonTemplateDiff, outage, injectSchedulerOutage, nil},
	{"Pod Security tightened at a pause", reasonTemplateDiff, outage, injectPodSecurityAtPause, func(s *workloadConfig) { s.Replicas, s.Steps = 6, []step{{80, 0}} }},
	{"Tag pushed late, as last time", reasonStartupBaseline, resolution{70, 160, 0.15}, injectRepeatedLateTag, keepOneStablePod},
	{"Returns 404 while it loads, as stable did", reasonStartupBaseline, resolution{65, 100, 0}, injectRepeatedSlowStartup, useFullSurge},
	{"Pods get capacity one by one", reasonProgress, resolution{70, 280, 0}, injectGradualCapacity, func(s *workloadConfig) { useFullSurge(s); s.Replicas = 6 }},
	{"Full pool and a long minReadySeconds", reasonProgress, persistent, injectFullPool, func(s *workloadConfig) {
		*s = workloadConfig{Kind: s.Kind, Replicas: 4, Strategy: basic, Surge: [2]string{"25%", "25%"}, Steps: []step{{50, 0}}, StartupDelay: s.StartupDelay, MinReady: 70 * time.Second, ByMetric: s.ByMetric}
	}},
	{"Autoscaler is adding a large node", reasonPendingDependency, outage, injectPendingScaleUp, nil},
	{"GPU node ready before its plugin", reasonPendingDependency, resolution{20, 300, 0.15}, injectLateDevicePlugin, nil},
	{"Secret from an ExternalSecret", reasonPendingDependency, outage, func(r *release) {
		r.ApplyYAML(fixture.ExternalSecret)
		injectKubeletFault(kubelet.SecretMissing, fixture.EnvFromSecret())(r)
	}, nil},
	{"One pod migrates, the others crash", reasonPendingDependency, resolution{60, 250, 0}, injectKubeletFault(kubelet.Migration), func(s *workloadConfig) { useFullSurge(s); s.Replicas = max(s.Replicas, 3) }},
	{"A Job migrates, the pods crash", reasonPendingDependency, resolution{60, 250, 0}, injectMigrationJob, nil},
	{"Registry refuses three workloads' new tags", reasonSharedFailure, outage, injectSharedRegistryOutage, nil},
	{"Database down, so stable crashes too", reasonSharedFailure, resolution{40, 200, 0}, func(r *release) {
		r.deployBaseline()
		r.Cluster.Kubelet.InjectOutage(r.Namespace, r.newTransientFault(kubelet.Crash))
		r.startUpdate()
	}, nil},

	{"Starts far more slowly than stable", reasonSlowStart, resolution{150, 250, 0}, func(r *release) {
		r.deployBaseline()
		r.startUpdate(r.withKubeletFault(kubelet.Fault{StartupDelay: r.trial.ResolvesAfter}))
	}, useFullSurge},
	{"Slow readiness gate", reasonSlowStart, resolution{90, 150, 0}, injectKubeletFault(kubelet.ReadinessGateUnmet, fixture.ReadinessGate()), nil},
	{"Hook fails once", reasonSlowStart, persistent, func(r *release) {
		r.deployBaseline()
		r.startUpdate(r.withKubeletFault(kubelet.Fault{Kind: kubelet.PostStartHookFailure, CrashCount: 1}))
	}, nil},

	// These kinds cannot be aborted, so a reported stall counts as an abort.
	{"StatefulSet: new tag missing", noReason, maybeTransient, injectKubeletFault(kubelet.ImageNotFound), useKind(fixture.KindStatefulSet)},
	{"StatefulSet: registry refuses the image that stable runs", reasonTemplateDiff, outage, injectRegistryOutage, useKind(fixture.KindStatefulSet)},
	{"DaemonSet: new tag missing", noReason, maybeTransient, injectKubeletFault(kubelet.ImageNotFound), useKind(fixture.KindDaemonSet)},
	{"DaemonSet: policy denies all pods", reasonTemplateDiff, outage, injectDenyAllPolicy, useKind(fixture.KindDaemonSet)},

	{"Deployment: larger than every node", noReason, maybeTransient, injectOversizedPod, useDeployment},
	{"Deployment: new tag missing", noReason, maybeTransient, injectKubeletFault(kubelet.ImageNotFound), useDeployment},
	{"Deployment: crashes before it is ready", noReason, resolution{5, 200, 0.6}, injectKubeletFault(kubelet.Crash), useDeployment},
	{"Deployment: pool full", noReason, maybeTransient, injectFullPool, useDeployment},
	{"Deployment: policy denies all pods", reasonTemplateDiff, outage, injectDenyAllPolicy, useDeployment},
	{"Recreate: larger than every node", noReason, maybeTransient, injectOversizedPod, useRecreate},
	{"Recreate: new tag missing", noReason, maybeTransient, injectKubeletFault(kubelet.ImageNotFound), useRecreate},
	{"Recreate: registry refuses the image that stable ran", noReason, outage, injectRegistryOutage, useRecreate},
}

func useKind(kind fixture.Kind) func(*workloadConfig) {
	return func(s *workloadConfig) { s.Kind, s.Strategy = kind, basic }
}

func useDeployment(s *workloadConfig) { useKind(fixture.KindDeployment)(s); s.ByMetric = false }
func useRecreate(s *workloadConfig)   { useDeployment(s); s.Recreate = true }

func injectOversizedPod(r *release) {
	r.deployBaseline()
	r.startUpdate(fixture.CPU("20"))
	r.scheduleResolution(func() { r.AddNode(fixture.LargeNode()) })
}

// injectKubeletFault returns an inject function whose new pods have a kubelet fault of kind.
func injectKubeletFault(kind kubelet.Kind, options ...fixture.Option) func(*release) {
	return func(r *release) {
		r.deployBaseline()
		r.startUpdate(r.withKubeletFault(r.newTransientFault(kind)), fixture.CombineOptions(options...))
	}
}

// keepOneStablePod sets at least 2 replicas, because the startup baseline requires a remaining stable
// pod.
func keepOneStablePod(s *workloadConfig) { s.Replicas = max(s.Replicas, 2) }

// useFullSurge creates all new pods at the start of the update.
func useFullSurge(s *workloadConfig) { s.Steps, s.Surge = nil, [2]string{"100%", "0"} }
