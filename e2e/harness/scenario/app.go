// Package scenario applies releases of one workload and waits for their outcomes. Each App has its own
// namespace and node pool, so many can share a cluster.
package scenario

import (
	"fmt"
	"slices"
	"time"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/e2e/harness/cluster"
	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// Env is the cluster and guard that scenarios run against.
type Env struct {
	Cluster *cluster.Cluster
	// Guard is the target of the background analysis. If it is nil, Rollouts have no analysis.
	Guard *guard.Guard
	// PollInterval defaults to 500 ms. Hundreds of concurrent waits at that interval overload the API
	// server.
	PollInterval time.Duration
}

// App is a workload named fixture.Name. Its methods call T.Fatalf on failure, so they must be called
// from the scenario's goroutine.
type App struct {
	appWriter

	options   []fixture.Option
	version   int
	nodeCount int
}

// appReader reads the workload's objects and verdict.
type appReader struct {
	Env
	// Namespace is also the name of the node pool.
	Namespace string
	// Kind is the workload kind that ApplyRelease applies.
	Kind fixture.Kind
	// Repository is the image repository of each release.
	Repository string

	t T
}

// appWaiter polls an appReader until a condition holds.
type appWaiter struct {
	appReader
	// Timeout bounds each wait.
	Timeout time.Duration
}

// appWriter changes objects as a user or a controller would.
type appWriter struct{ appWaiter }

// NewApp creates namespace and a node pool with one node. options apply to every release.
func (e Env) NewApp(t T, namespace string, options ...fixture.Option) *App {
	t.Helper()
	base := []fixture.Option{fixture.OnPool(namespace)}
	if e.Guard != nil {
		base = append(base, fixture.BackgroundAnalysis(e.Guard.ClusterURL))
	}
	a := &App{Env: e, Namespace: namespace, Kind: fixture.KindRollout, Repository: "registry.example/web", Timeout: 2 * time.Minute, t: t, options: append(base, options...)}
	a.Apply(fixture.Namespace(namespace, nil))
	a.applyRoutes()
	a.AddNode()
	// The API server rejects pods until the default ServiceAccount exists.
	a.WaitUntil("the default ServiceAccount", func() bool {
		_, err := e.Cluster.Kube.CoreV1().ServiceAccounts(namespace).Get(t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	return a
}

// applyRoutes creates the Services and routes that the strategy references.
func (a *App) applyRoutes() {
	a.t.Helper()
	switch strategy := fixture.Rollout(a.options...).Spec.Strategy; {
	case strategy.BlueGreen != nil:
		a.Apply(fixture.Service(fixture.ActiveService))
	case strategy.Canary.TrafficRouting != nil:
		a.Apply(fixture.Service(fixture.StableService), fixture.Service(fixture.CanaryService))
		a.ApplyYAML(fixture.IstioRoutes)
	}
}

// BuildNextRelease returns the next release without applying it. It sets the App's options, a new
// image tag, and then options.
func (a *App) BuildNextRelease(options ...fixture.Option) *rolloutsv1.Rollout {
	a.version++
	image := fixture.Image(fmt.Sprint(a.Repository, ":", a.version))
	release := fixture.Rollout(fixture.CombineOptions(a.options...), image, fixture.CombineOptions(options...))
	release.Namespace = a.Namespace
	return release
}

// ApplyRelease applies the next release and returns it. Applying the result again later reverts to it.
func (a *App) ApplyRelease(options ...fixture.Option) *rolloutsv1.Rollout {
	a.t.Helper()
	release := a.BuildNextRelease(options...)
	a.Apply(a.Kind.BuildWorkload(release))
	return release
}

// DeployStable applies a release without canary steps, and waits until it is stable.
func (a *App) DeployStable(options ...fixture.Option) *rolloutsv1.Rollout {
	a.t.Helper()
	release := a.ApplyRelease(fixture.CombineOptions(options...), func(r *rolloutsv1.Rollout) {
		if r.Spec.Strategy.Canary != nil {
			r.Spec.Strategy.Canary.Steps = nil
		}
	})
	a.AwaitHealthy()
	return release
}

// Apply applies objects in the App's namespace.
func (a *appWriter) Apply(objects ...runtime.Object) {
	a.t.Helper()
	Must(a.t, a.Cluster.Apply(a.t.Context(), a.Namespace, objects...))
}

// ApplyYAML applies a manifest in the App's namespace.
func (a *appWriter) ApplyYAML(manifest []byte) {
	a.t.Helper()
	Must(a.t, a.Cluster.ApplyYAML(a.t.Context(), a.Namespace, manifest))
}

// Delete deletes objects from the App's namespace.
func (a *appWriter) Delete(objects ...runtime.Object) {
	a.t.Helper()
	Must(a.t, a.Cluster.Delete(a.t.Context(), a.Namespace, objects...))
}

// AddNode adds a node to the App's pool and waits until it is ready. The first node is named
// NAMESPACE-1.
func (a *App) AddNode(options ...fixture.NodeOption) *corev1.Node {
	a.t.Helper()
	a.nodeCount++
	node := fixture.Node(fmt.Sprint(a.Namespace, "-", a.nodeCount), a.Namespace, options...)
	a.Cluster.Kubelet.SetLogEndpoint(node)
	a.Apply(node)
	a.WaitUntil("node "+node.Name+" to be ready", func() bool {
		live, err := a.Cluster.Kube.CoreV1().Nodes().Get(a.t.Context(), node.Name, metav1.GetOptions{})
		return err == nil && IsNodeReady(live)
	})
	return node
}

// IsNodeReady reports whether node has the Ready condition and no not-ready taint.
func IsNodeReady(node *corev1.Node) bool {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	return ready && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
}
