//go:build kubelet

package kubelet

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/process"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// withHTTPServer runs an HTTP server on loopback that serves /ready after readyDelay. The readiness probe requests path.
func withHTTPServer(t *testing.T, path string, readyDelay time.Duration) fixture.Option {
	t.Helper()
	port := allocatePort(t)
	script := fmt.Sprintf("mkdir /www; httpd -p 127.0.0.1:%d -h /www; sleep %.0f; touch /www/ready; sleep 1000000", port, readyDelay.Seconds())
	return fixture.CombineOptions(fixture.ShellCommand(script), fixture.ReadinessProbe(path, port))
}

func allocatePort(t *testing.T) int {
	t.Helper()
	address, err := process.AllocateAddress(t.Context())
	require.NoError(t, err)
	return int(netip.MustParseAddrPort(address).Port())
}

func mutateContainer(change func(*corev1.Container)) fixture.Option {
	return fixture.MutatePodSpec(func(p *corev1.PodSpec) { change(&p.Containers[0]) })
}

func newExecHandler(command ...string) corev1.ProbeHandler {
	return corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: command}}
}

func withPostStartHook(script string) fixture.Option {
	return mutateContainer(func(c *corev1.Container) {
		c.Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: newExecHandler("sh", "-c", script).Exec}}
	})
}

func withInitContainer(c corev1.Container) fixture.Option {
	return fixture.MutatePodSpec(func(p *corev1.PodSpec) {
		c.Image = p.Containers[0].Image
		p.InitContainers = []corev1.Container{c}
	})
}

// secretValue is part of every value that must not appear in any output.
const secretValue = "hunter2"

func TestReadinessBlockerIsReportedWithin45Seconds(t *testing.T) {
	t.Parallel()
	closedPortHandler := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Host: process.Loopback, Port: intstr.FromInt32(int32(allocatePort(t)))}}
	for name, c := range map[string]struct {
		release         fixture.Option
		expectedMessage string
	}{
		"wrong port": {fixture.ReadinessProbe("/ready?key="+secretValue, allocatePort(t)), `readiness probe of container web \(GET /ready on port \d+\) fails: connection refused; stable's were ready in`},
		"startup": {mutateContainer(func(c *corev1.Container) {
			c.StartupProbe = &corev1.Probe{ProbeHandler: closedPortHandler, FailureThreshold: 99}
		}), `startup probe of container web \(TCP on port`},
		"no command": {mutateContainer(func(c *corev1.Container) { c.ReadinessProbe = &corev1.Probe{ProbeHandler: newExecHandler(secretValue)} }), "the command does not exist"},
		"init":       {withInitContainer(corev1.Container{Name: "wait-for-db"}), "init container wait-for-db is still running"},
		"sidecar": {withInitContainer(corev1.Container{
			Name: "proxy", RestartPolicy: new(corev1.ContainerRestartPolicyAlways), StartupProbe: &corev1.Probe{ProbeHandler: closedPortHandler, FailureThreshold: 99},
		}), "startup probe of container proxy"},
		"hook hangs": {withPostStartHook("sleep 500 # " + secretValue), "postStart hook of container web is still running"},
		"gate":       {fixture.ReadinessGate(), "readiness gate target-health.elbv2.k8s.aws/web is not met"},
		"long pull":  {fixture.CombineOptions(), "is still being pulled"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, registry := newStableApp(t, fixture.Env("KEY", secretValue))
			if name == "long pull" {
				registry.ThrottlePull(app.Repository + ":2")
			}

			app.ApplyRelease(c.release)

			shippedAt, expectedMessage := time.Now(), regexp.MustCompile(c.expectedMessage)
			app.Timeout = 45 * time.Second
			v := app.AwaitVerdict(c.expectedMessage, func(v guard.Verdict) bool { return expectedMessage.MatchString(v.Message) })
			t.Logf("after %s: %s", time.Since(shippedAt).Round(time.Second), v.Message)
			assert.Equal(t, "NotReady", v.Cause)
			for _, command := range [][]string{{"check", "-o=json"}, {"explain"}, {"snapshot"}} {
				result := app.RunCLI(append(command, fixture.Name)...)
				assert.NotEmpty(t, result.Stdout, result.Stderr)
				assert.NotContains(t, result.Stdout, secretValue, command)
			}
		})
	}
}

func TestProbeStatus404IsAbortedWithin100Seconds(t *testing.T) {
	t.Parallel()
	app, _ := newApp(t, fixture.Replicas(1))
	app.DeployStable(withHTTPServer(t, "/ready", 0))

	app.ApplyRelease(withHTTPServer(t, "/healthz", 0))

	shippedAt := time.Now()
	app.Timeout = 100 * time.Second
	message := app.AwaitAbortVerdict().Message
	t.Logf("after %s: %s", time.Since(shippedAt).Round(time.Second), message)
	assert.Contains(t, message, "it gets HTTP status 404")
	assert.Contains(t, message, "readiness probe path /ready → /healthz")
}

func TestKillReasonPersistsAcrossRestarts(t *testing.T) {
	t.Parallel()
	for expectedMessage, release := range map[string]fixture.Option{
		"postStart hook": withPostStartHook("exit 1"),
		"liveness probe": mutateContainer(func(c *corev1.Container) {
			c.LivenessProbe = &corev1.Probe{ProbeHandler: newExecHandler("false"), PeriodSeconds: 1}
		}),
	} {
		t.Run(expectedMessage, func(t *testing.T) {
			t.Parallel()
			app, _ := newStableApp(t, fixture.NoAnalysis())

			app.ApplyRelease(release)

			app.Timeout = 45 * time.Second
			app.AwaitVerdict(expectedMessage, func(v guard.Verdict) bool { return strings.Contains(v.Message, expectedMessage) })
			app.AssertNever("a CrashLoop message without "+expectedMessage, 150*time.Second, func() bool {
				v := app.GetVerdict()
				return v.Cause == "CrashLoop" && !strings.Contains(v.Message, expectedMessage)
			})
		})
	}
}

func TestSlowStartIsNotAborted(t *testing.T) {
	t.Parallel()
	for name, runReleases := range map[string]func(*testing.T, *scenario.App){
		"200 s where stable took 2": func(t *testing.T, app *scenario.App) {
			app.DeployStable()
			port := allocatePort(t)
			app.ApplyRelease(fixture.ShellCommand(fmt.Sprintf("sleep 200; touch /ready; httpd -f -p 127.0.0.1:%d -h /", port)), fixture.ReadinessProbe("/ready", port))
		},
		"404 during startup": func(t *testing.T, app *scenario.App) {
			app.DeployStable(withHTTPServer(t, "/ready", 60*time.Second))
			app.ApplyRelease(withHTTPServer(t, "/ready", 110*time.Second))
		},
		"a gate of 2 min": func(t *testing.T, app *scenario.App) {
			app.DeployStable()
			gate := app.ApplyRelease(fixture.ReadinessGate()).Spec.Template.Spec.ReadinessGates[0].ConditionType
			app.AssertNotAborted(2 * time.Minute)
			pod := app.ListPods(app.GetRollout().Status.CurrentPodHash)[0]
			_, err := s.Cluster.Kube.CoreV1().Pods(app.Namespace).Patch(t.Context(), pod.Name, types.StrategicMergePatchType,
				fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":"True"}]}}`, gate), metav1.PatchOptions{}, "status")
			require.NoError(t, err)
		},
		"a hook that fails once": func(_ *testing.T, app *scenario.App) {
			app.DeployStable()
			app.ApplyRelease(withPostStartHook("mkdir /dev/shm/tried && exit 1; true"))
			app.AssertNotAborted(100 * time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, _ := newApp(t, fixture.Replicas(1))
			runReleases(t, app)
			app.AwaitPausedWithoutAbort()
		})
	}
}
