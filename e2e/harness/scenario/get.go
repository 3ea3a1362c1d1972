package scenario

import (
	"encoding/json/v2"
	"errors"
	"slices"
	"strings"

	rolloutsv1 "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/e2e/harness/fixture"
	"github.com/rollout-guard/rollout-guard/e2e/harness/guard"
)

// GetRollout reads the Rollout from the API server.
func (a *appReader) GetRollout() *rolloutsv1.Rollout {
	a.t.Helper()
	rollout, err := a.Cluster.Rollouts.ArgoprojV1alpha1().Rollouts(a.Namespace).Get(a.t.Context(), fixture.Name, metav1.GetOptions{})
	Must(a.t, err)
	return rollout
}

// GetDeployment reads the Deployment from the API server.
func (a *appReader) GetDeployment() *appsv1.Deployment {
	a.t.Helper()
	deployment, err := a.Cluster.Kube.AppsV1().Deployments(a.Namespace).Get(a.t.Context(), fixture.Name, metav1.GetOptions{})
	Must(a.t, err)
	return deployment
}

// ListReplicaSets lists the workload's ReplicaSets.
func (a *appReader) ListReplicaSets() []appsv1.ReplicaSet {
	a.t.Helper()
	list, err := a.Cluster.Kube.AppsV1().ReplicaSets(a.Namespace).List(a.t.Context(), metav1.ListOptions{LabelSelector: "app=" + fixture.Name})
	Must(a.t, err)
	return list.Items
}

// ListPods lists the workload's non-terminating pods with the pod template hash, or with any hash if
// hash is "".
func (a *appReader) ListPods(hash string) []corev1.Pod {
	a.t.Helper()
	selector := "app=" + fixture.Name
	if hash != "" {
		selector += "," + rolloutsv1.DefaultRolloutUniqueLabelKey + "=" + hash
	}
	pods, err := a.Cluster.Kube.CoreV1().Pods(a.Namespace).List(a.t.Context(), metav1.ListOptions{LabelSelector: selector})
	Must(a.t, err)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// CountReadyPods counts the ready pods in ListPods(hash).
func (a *appReader) CountReadyPods(hash string) int {
	a.t.Helper()
	return len(slices.DeleteFunc(a.ListPods(hash), func(pod corev1.Pod) bool {
		return !IsPodReady(pod)
	}))
}

// IsPodReady reports whether pod has the condition Ready=True.
func IsPodReady(pod corev1.Pod) bool { return hasCondition(pod, corev1.PodReady, corev1.ConditionTrue) }

// ListEvents lists the workload's Events with the given reason.
func (a *appReader) ListEvents(reason string) []corev1.Event {
	a.t.Helper()
	selector := "involvedObject.name=" + fixture.Name + ",reason=" + reason
	events, err := a.Cluster.Kube.CoreV1().Events(a.Namespace).List(a.t.Context(), metav1.ListOptions{FieldSelector: selector})
	Must(a.t, err)
	return events.Items
}

// ListMeasurements lists the measurements in the AnalysisRuns of the pod template hash.
func (a *appReader) ListMeasurements(hash string) []rolloutsv1.Measurement {
	a.t.Helper()
	runs, err := a.Cluster.Rollouts.ArgoprojV1alpha1().AnalysisRuns(a.Namespace).
		List(a.t.Context(), metav1.ListOptions{LabelSelector: rolloutsv1.DefaultRolloutUniqueLabelKey + "=" + hash})
	Must(a.t, err)
	var measurements []rolloutsv1.Measurement
	for _, run := range runs.Items {
		for _, result := range run.Status.MetricResults {
			measurements = append(measurements, result.Measurements...)
		}
	}
	return measurements
}

// GetStalledCondition returns the workload's GuardStalled condition, or the zero value if it is
// absent.
func (a *appReader) GetStalledCondition() metav1.Condition {
	a.t.Helper()
	return ptr.Deref(meta.FindStatusCondition(a.getWorkload().Status.Conditions, "GuardStalled"), metav1.Condition{})
}

// genericWorkload decodes any workload kind. Fields that the kind does not have are zero.
type genericWorkload struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas int `json:"replicas"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration     intstr.IntOrString `json:"observedGeneration"`
		UpdatedReplicas        int                `json:"updatedReplicas"`
		AvailableReplicas      int                `json:"availableReplicas"`
		DesiredNumberScheduled int                `json:"desiredNumberScheduled"`
		UpdatedNumberScheduled int                `json:"updatedNumberScheduled"`
		NumberAvailable        int                `json:"numberAvailable"`
		Conditions             []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (a *appReader) getWorkload() (w genericWorkload) {
	a.t.Helper()
	group := map[bool]string{true: "argoproj.io/v1alpha1", false: "apps/v1"}[a.Kind == fixture.KindRollout]
	content, err := a.Cluster.Kube.Discovery().RESTClient().Get().
		AbsPath("apis", group, "namespaces", a.Namespace, string(a.Kind)+"s", fixture.Name).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(a.t.Context())
	Must(a.t, errors.Join(err, json.Unmarshal(content, &w)))
	return w
}

// Name returns KIND/NAME, the workload's command-line argument.
func (a *appReader) Name() string { return string(a.Kind) + "/" + fixture.Name }

// GetVerdict requests the workload's verdict from the guard.
func (a *appReader) GetVerdict() guard.Verdict {
	a.t.Helper()
	verdict, err := a.fetchVerdict()
	Must(a.t, err)
	return verdict
}

func (a *appReader) fetchVerdict() (guard.Verdict, error) {
	return a.Guard.GetVerdict(a.t.Context(), a.Namespace, string(a.Kind), fixture.Name)
}

// RunCLI runs rollout-guard with args in the App's namespace.
func (a *appReader) RunCLI(args ...string) guard.Result {
	a.t.Helper()
	result, err := guard.Run(a.t.Context(), a.Cluster.Kubeconfig, nil, slices.Concat(args, []string{"-n", a.Namespace})...)
	Must(a.t, err)
	return result
}

func hasCondition(pod corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == kind && c.Status == status
	})
}

// ReplaySnapshot takes a snapshot of the workload and evaluates it without cluster access.
func (a *appReader) ReplaySnapshot() (v guard.Verdict) {
	a.t.Helper()
	snapshot := a.RunCLI("snapshot", a.Name())
	replayed, err := guard.Run(a.t.Context(), "", strings.NewReader(snapshot.Stdout), "check", a.Name(), "-f", "-", "-o", "json")
	if err = errors.Join(err, json.Unmarshal([]byte(replayed.Stdout), &v)); err != nil {
		a.t.Fatalf("%v: %s%s", err, snapshot.Stderr, replayed.Stderr)
	}
	return v
}
