package verdicts

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/kubelet"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// startOutage injects a fault of that kind into the App's namespace, for longer than both budgets.
func startOutage(app *scenario.App, kind kubelet.Kind) {
	s.Cluster.Kubelet.InjectOutage(app.Namespace, kubelet.Fault{Kind: kind, Backoff: time.Second, ResolvesAt: time.Now().Add(2 * observationPeriod)})
}

// The twin benchmark covers every attribution rule at the default budgets. These cases also check the message.
func TestExternalFaultIsNotAborted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		applyRelease    func(*scenario.App)
		expectedMessage string
	}{
		"same image": {func(app *scenario.App) {
			startOutage(app, kubelet.ImageUnauthorized)
			app.ApplyRelease(fixture.Image(app.Repository+":1"), fixture.Env("POOL", "20"))
		}, "stable runs the same image"},
		"external secret": {func(app *scenario.App) {
			app.ApplyYAML(fixture.ExternalSecretCRD)
			app.ApplyYAML(fixture.ExternalSecret)
			startOutage(app, kubelet.SecretMissing)
			app.ApplyRelease(fixture.EnvFromSecret())
		}, "ExternalSecret from-vault is to provide it (Ready=False: the store is not ready)"},
		"migration": {func(app *scenario.App) {
			app.ApplyRelease(fixture.PauseAt(75), fixture.KubeletFault(kubelet.Fault{Kind: kubelet.Migration, Backoff: time.Second, ResolvesAfter: 2 * observationPeriod}),
				fixture.MaxSurge("100%"))
		}, "may be migrating"},
		"shared registry": {func(app *scenario.App) {
			updateOthers := app.DeployOtherWorkloads(2)
			startOutage(app, kubelet.ImageUnauthorized)
			updateOthers()
			app.ApplyRelease()
		}, "2 other workloads are refused by this registry too"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := s.NewTestApp(t, fixture.KubeletFault(kubelet.Fault{}))
			app.Repository = app.Namespace + ".example/web"
			app.DeployStable()

			c.applyRelease(app)

			served := app.AwaitVerdict("a message that contains "+c.expectedMessage, func(v guard.Verdict) bool { return strings.Contains(v.Message, c.expectedMessage) })
			assert.Equal(t, guard.Hopeful, served.Outlook)
			assert.Contains(t, app.RunCLI("check", fixture.Name).Stdout, c.expectedMessage)
			assert.Contains(t, app.ReplaySnapshot().Message, c.expectedMessage)
			if shared := served.SharedFault; name == "shared registry" {
				app.WaitUntil("one series for the shared fault", func() bool {
					workloads, err := s.Guard.SumMetric(t.Context(), "rollout_guard_shared_fault_workloads", "dependency=registry", "name="+shared.Name)
					return err == nil && workloads == 3
				})
			}
			app.AwaitPausedWithoutAbort()
		})
	}
}

func TestDenyAllPolicyDoesNotAbortTagOnlyRelease(t *testing.T) {
	t.Parallel()
	tagOnly, other := s.NewDeployedApp(t, fixture.ZeroMaxUnavailable()), s.NewDeployedApp(t, fixture.ZeroMaxUnavailable())
	tagOnly.DenyAllPods()
	other.DenyAllPods()

	tagOnly.ApplyRelease()
	other.ApplyRelease(fixture.HostPID())

	tagOnly.AwaitWaiting(guard.Hopeful)
	tagOnly.AssertNotAborted(observationPeriod)
	assert.Equal(t, "AdmissionDenied", other.AwaitMetricAbort().Cause)
}

func TestMessageNamesFaultyField(t *testing.T) {
	t.Parallel()
	withClaim := func(claim corev1.PodResourceClaim) fixture.Option {
		return fixture.MutatePodSpec(func(p *corev1.PodSpec) { p.ResourceClaims = []corev1.PodResourceClaim{claim} })
	}
	for expectedMessage, release := range map[string]fixture.Option{
		`ResourceClaim "gpu"`:         withClaim(corev1.PodResourceClaim{Name: "device", ResourceClaimName: new("gpu")}),
		`ResourceClaimTemplate "gpu"`: withClaim(corev1.PodResourceClaim{Name: "device", ResourceClaimTemplateName: new("gpu")}),
		"nodeSelector pool":           fixture.OnPool("typo"),
		"env POOL added":              fixture.CombineOptions(fixture.Env("POOL", "20"), simulateFault(kubelet.Crash)),
	} {
		t.Run(expectedMessage, func(t *testing.T) {
			t.Parallel()
			app := s.NewDeployedApp(t)
			app.ApplyRelease(release)
			assert.Contains(t, app.AwaitAbortVerdict().Message, expectedMessage)
		})
	}
}

// The resource is in no node's allocatable, so a check of the nodes alone would make the fault hopeless.
func TestExtendedResourceFromDeviceClass(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)
	const name = "example.com/from-a-class"
	app.Apply(&resourcev1.DeviceClass{Name: app.Namespace, Spec: resourcev1.DeviceClassSpec{ExtendedResourceName: new(name)}})

	app.ApplyRelease(fixture.MutatePodSpec(func(p *corev1.PodSpec) {
		p.Containers[0].Resources.Limits = corev1.ResourceList{name: resource.MustParse("1")}
	}))

	v := app.AwaitMetricAbort()
	assert.Equal(t, []string{"DeviceClaim", guard.Doubtful}, []string{v.Cause, v.Outlook})
}

func TestInvalidSpecFailsCheck(t *testing.T) {
	t.Parallel()
	app := s.NewDeployedApp(t)

	app.ApplyRelease(fixture.PauseAt(250), fixture.Budgets(time.Second, time.Second))

	assert.Equal(t, "InvalidSpec", app.AwaitStatus(guard.Stalled).Cause)
	checkResult := app.RunCLI("check", fixture.Name)
	assert.Equal(t, 1, checkResult.ExitCode)
	assert.Contains(t, checkResult.Stdout, "setWeight")

	app.ApplyRelease()
	app.AwaitPausedWithoutAbort()
	app.AwaitCondition("")
}
