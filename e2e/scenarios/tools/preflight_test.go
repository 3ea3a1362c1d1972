package tools

import (
	"bytes"
	"strings"
	"testing"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
	"github.com/rollout-guard/rollout-guard/e2e/harness/scenario"
)

// A preflightCase is a second release and the expected result of preflight for it.
type preflightCase struct {
	// common applies to both releases, and prepare changes the cluster between them.
	common  fixture.Option
	prepare func(*scenario.App)
	release fixture.Option
	// extraInput is YAML that is appended to the manifest.
	extraInput string
	// reason is that of the expected error or, for a release that passes, of the expected warning.
	reason string
}

func addNode(app *scenario.App) { app.AddNode() }

func setQuota(cpu string) func(*scenario.App) { return func(app *scenario.App) { app.SetQuota(cpu) } }

func applyManifest(manifest string) func(*scenario.App) {
	return func(app *scenario.App) {
		app.ApplyYAML([]byte(strings.ReplaceAll(manifest, "NAMESPACE", app.Namespace)))
	}
}

const (
	restrictedNamespace = `{apiVersion: v1, kind: Namespace, metadata: {name: NAMESPACE, labels: {pod-security.kubernetes.io/enforce: restricted}}}`
	limitRange          = `{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: "1"}}]}}`
)

var failingCases = map[string]preflightCase{
	"cpu above every node":      {reason: "InsufficientResources", release: fixture.OversizedCPU()},
	"memory above every node":   {reason: "InsufficientResources", release: fixture.Request(corev1.ResourceMemory, "1Ti")},
	"replicas above the pool":   {reason: "InsufficientResources", release: fixture.CPU("3")},
	"no capacity to surge":      {reason: "InsufficientResources", common: fixture.CombineOptions(fixture.CPU("2"), fixture.ZeroMaxUnavailable())},
	"no capacity for a preview": {reason: "InsufficientResources", common: fixture.CombineOptions(fixture.BlueGreen(), fixture.CPU("1500m"))},
	"selector matches no node":  {reason: "NodeAffinity", release: fixture.OnPool("no-such-pool")},
	"toleration missing": {
		reason: "UntoleratedTaint", release: fixture.OnPool("gpu"),
		prepare: func(app *scenario.App) {
			app.Apply(fixture.Node("gpu-1", "gpu", fixture.NodeTaint("dedicated", "gpu")))
		},
	},
	"more replicas than nodes": {reason: "PodAntiAffinity", release: fixture.PodAntiAffinity()},
	"no node for the surge":    {reason: "PodAntiAffinity", common: fixture.CombineOptions(fixture.Replicas(1), fixture.PodAntiAffinity())},
	"host port":                {reason: "HostPort", release: fixture.HostPort(8443)},
	"request above the quota":  {reason: "QuotaExceeded", prepare: setQuota("2"), release: fixture.CPU("3")},
	"no quota to surge":        {reason: "QuotaExceeded", prepare: setQuota("400m"), release: fixture.ZeroMaxUnavailable()},
	"pod security":             {reason: "AdmissionDenied", prepare: applyManifest(restrictedNamespace)},
	"limit range":              {reason: "AdmissionDenied", prepare: applyManifest(limitRange), release: fixture.CPU("1500m")},
	"invalid template":         {reason: "AdmissionDenied", release: fixture.MutatePodSpec(func(p *corev1.PodSpec) { p.Containers[0].Name = "Web!" })},
	"service account missing":  {reason: "AdmissionDenied", release: fixture.ServiceAccount("absent")},
	"priority class missing":   {reason: "AdmissionDenied", release: fixture.PriorityClass("absent")},
	"claim missing":            {reason: "VolumeUnbound", release: fixture.VolumeClaim("data")},
	"storage class missing": {
		reason: "VolumeUnbound", release: fixture.VolumeClaim("data"),
		prepare: func(app *scenario.App) { app.Apply(fixture.PersistentVolumeClaim("data", "absent")) },
	},
	"image name invalid": {reason: "ImagePull", release: fixture.Image("registry.example/web:${TAG}")},
}

const dependencyManifest = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: NAMESPACE}, value: -1}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAMESPACE}
spec: {storageClassName: by-hand, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: by-hand, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`

var passingCases = map[string]preflightCase{
	"canary":                   {reason: "MaxUnavailable"},
	"blue-green":               {reason: "NoReadinessProbe", common: fixture.BlueGreen()},
	"istio":                    {reason: "NoReadinessProbe", common: fixture.IstioHosts()},
	"full pool with no surge":  {reason: "MaxUnavailable", common: fixture.CPU("2")},
	"full quota with no surge": {reason: "QuotaExceeded", prepare: setQuota("400m")},
	"a node for the surge": {
		reason: "NoReadinessProbe", common: fixture.CombineOptions(fixture.Replicas(1), fixture.PodAntiAffinity()), prepare: addNode,
	},
	"anti-affinity per revision": {
		reason: "NoReadinessProbe", common: fixture.CombineOptions(fixture.Replicas(1), fixture.PodAntiAffinity(), fixture.MutatePodSpec(func(p *corev1.PodSpec) {
			p.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].MatchLabelKeys = []string{rolloutsv1.DefaultRolloutUniqueLabelKey}
		})),
	},
	"a large node": {
		reason: "MaxUnavailable", release: fixture.OversizedCPU(), prepare: func(app *scenario.App) { app.AddNode(fixture.LargeNode()) },
	},
	"quota raised in the input": {
		reason: "QuotaExceeded", prepare: setQuota("500m"), release: fixture.CPU("1"),
		extraInput: `{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute}, spec: {hard: {requests.cpu: "8"}}}`,
	},
	"dependencies in the input": {
		reason: "MaxUnavailable", extraInput: dependencyManifest,
		release: fixture.CombineOptions(fixture.ServiceAccount("web"), fixture.VolumeClaim("data"), func(r *rolloutsv1.Rollout) {
			fixture.PriorityClass(r.Spec.Template.Spec.NodeSelector[fixture.PoolLabel])(r)
		}),
	},
}

func (p preflightCase) setup(t *testing.T) (*scenario.App, *rolloutsv1.Rollout) {
	t.Helper()
	var options []fixture.Option
	if p.common != nil {
		options = append(options, p.common)
	}
	app := s.NewDeployedApp(t, options...)
	if p.prepare != nil {
		p.prepare(app)
	}
	if p.release != nil {
		return app, app.BuildNextRelease(p.release)
	}
	return app, app.BuildNextRelease()
}

func marshalRollout(t *testing.T, release *rolloutsv1.Rollout) string {
	t.Helper()
	release = release.DeepCopy()
	release.APIVersion, release.Kind = rolloutsv1.SchemeGroupVersion.String(), "Rollout"
	manifest, err := yaml.Marshal(release)
	require.NoError(t, err)
	return string(manifest)
}

func runPreflight(t *testing.T, app *scenario.App, kubeconfig, manifest string, flags ...string) guard.Result {
	t.Helper()
	input := bytes.NewBufferString(strings.ReplaceAll(manifest, "NAMESPACE", app.Namespace))
	result, err := guard.Run(t.Context(), kubeconfig, input, append([]string{"preflight", "-f", "-", "-n", app.Namespace}, flags...)...)
	require.NoError(t, err)
	require.Empty(t, result.Stderr)
	return result
}

func TestPreflightFails(t *testing.T) {
	t.Parallel()
	for name, p := range failingCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, release := p.setup(t)
			pods := len(app.ListPods(""))

			// Admission plugins read rules from a cache, so a new rule takes effect after a delay.
			var result guard.Result
			defer func() { t.Log("\n" + result.Stdout) }()
			app.WaitUntil("preflight to exit 1", func() bool {
				result = runPreflight(t, app, s.Cluster.Kubeconfig, marshalRollout(t, release))
				return result.ExitCode == 1
			})

			assert.Regexp(t, `would stall\n  error +`+p.reason+": ", result.Stdout)
			assert.Len(t, app.ListPods(""), pods)
		})
	}
}

func TestPreflightPasses(t *testing.T) {
	t.Parallel()
	for name, p := range passingCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, release := p.setup(t)
			if canary := release.Spec.Strategy.Canary; canary != nil {
				canary.Steps = nil
			}

			result := runPreflight(t, app, s.Cluster.Kubeconfig, marshalRollout(t, release)+"---\n"+p.extraInput)

			t.Log("\n" + result.Stdout)
			require.Zero(t, result.ExitCode)
			assert.Regexp(t, `\n  warning +`+p.reason+": ", result.Stdout)
			// Confirm the result: the update must complete.
			if p.extraInput != "" {
				applyManifest(p.extraInput)(app)
			}
			app.Apply(release)
			app.AwaitRollout("a healthy Rollout", func(r *rolloutsv1.Rollout) bool {
				app.TriggerReplicaSetSync()
				return r.Status.Phase == rolloutsv1.RolloutPhaseHealthy
			})
		})
	}
}

func TestPreflightWarnsWhenInconclusive(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t, fixture.CPU("2"), fixture.ZeroMaxUnavailable())
	running := marshalRollout(t, app.DeployStable())
	oversized := marshalRollout(t, app.BuildNextRelease(fixture.OversizedCPU()))

	for expected, result := range map[string]guard.Result{
		"an autoscaler is present and has not refused": runPreflight(t, app, s.Cluster.Kubeconfig, oversized, "--autoscaler=present"),
		"room for 0 of 1 new pod beside the old":       runPreflight(t, app, s.Cluster.Kubeconfig, running),
		"a dry run needs the right to create pods":     runPreflight(t, app, createTenantKubeconfig(t, app), oversized),
	} {
		assert.Zero(t, result.ExitCode, result.Stdout)
		assert.Contains(t, result.Stdout, expected)
	}
}

func TestPreflightResolvesWorkloadRef(t *testing.T) {
	t.Parallel()
	app := s.NewTestApp(t)
	const rollout = `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web},
  spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}, strategy: {canary: {}}}}`

	assert.Contains(t, runPreflight(t, app, s.Cluster.Kubeconfig, rollout).Stdout, `Deployment "web", which holds its template, is neither`)
	app.Kind = fixture.KindDeployment
	app.ApplyRelease(fixture.OversizedCPU(), fixture.Replicas(0))
	assert.Regexp(t, `would stall\n  error +InsufficientResources`, runPreflight(t, app, s.Cluster.Kubeconfig, rollout).Stdout)
}
