package analysis

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/kinds/strategy"
)

// at returns the time that many seconds after the update began.
func at(seconds int) time.Time {
	return time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC).Add(time.Duration(seconds) * time.Second)
}

const (
	longAgo = -86400
	never   = -1
)

// snapshotBuilder builds a canary update: two nodes of 8 CPUs, a stable
// revision with two ready pods, and a new ReplicaSet without pods.
type snapshotBuilder struct {
	clusterBuilder
	policy  config.Policy
	history History
}

// clusterBuilder adds nodes, pods and Events to a snapshot.
type clusterBuilder struct {
	model.Snapshot
	newRevision, stable *model.PodGroup
	nodes               []*model.Node
	pools               []*model.NodePool
	status              *model.AutoscalerStatus
}

func newSnapshotBuilder() *snapshotBuilder {
	w := &snapshotBuilder{
		policy:      config.DefaultPolicy(),
		newRevision: &model.PodGroup{Name: "web-new", UID: "new", Role: model.New, Hash: "new", Revision: 2, Created: at(0)},
		stable:      &model.PodGroup{Name: "web-old", UID: "old", Role: model.Stable, Hash: "old", Revision: 1, Created: at(longAgo)},
	}
	w.Snapshot = model.Snapshot{
		Workload: &model.Workload{
			Namespace: "shop", Kind: "Rollout", Name: "web", Updating: true, UID: "web", Generation: 2, Observed: true, Settings: model.Settings{},
			Revision: 2, Replicas: 2, Deadline: 600 * time.Second, Kubectl: &model.Kubectl{Undo: "undo ", Retry: "retry ", HashLabel: "hash"}, Hash: "new", StableHash: "old",
			Progress: model.Condition{Present: true, True: true, Reason: model.ReasonProgressing, TransitionTime: at(longAgo), UpdateTime: at(0)},
			Traits:   model.AbortTraits{Supported: true, SupportsMetric: true}, Strategy: &strategy.Rollout{},
		},
		Groups: model.PodGroups{w.stable, w.newRevision},
		Events: map[types.UID][]*model.Event{}, Claims: map[string]*model.Claim{},
		Unread: sets.New(model.Quotas),
	}
	w.addNode("a", "8")
	w.addNode("b", "8")
	w.addReadyPod(w.stable)
	w.addReadyPod(w.stable)
	return w
}

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func (w *clusterBuilder) addNode(name, cpus string, taints ...corev1.Taint) {
	node := &model.Node{Created: at(longAgo), ReadyChanged: at(longAgo), Node: fit.NewNode(&corev1.Node{
		Name: name, Labels: map[string]string{"name": name},
		Spec: corev1.NodeSpec{Taints: taints}, Status: corev1.NodeStatus{Allocatable: cpu(cpus)},
	})}
	w.nodes = append(w.nodes, node)
}

func newTaint(key string, added int) corev1.Taint {
	return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule, TimeAdded: &metav1.Time{Time: at(added)}}
}

func (w *clusterBuilder) addPod(g *model.PodGroup) *model.Pod {
	name := fmt.Sprintf("%s-%d", g.Name, len(g.Pods))
	pod := &model.Pod{Name: name, UID: types.UID(name), Created: g.Created}
	g.Pods = append(g.Pods, pod)
	g.Desired++
	g.Existing++
	return pod
}

// addBoundPod adds a pod that is on a node and not ready.
func (w *clusterBuilder) addBoundPod(g *model.PodGroup, containers ...model.Container) *model.Pod {
	pod := w.addPod(g)
	pod.Node, pod.Bound, pod.ReadyChanged, pod.Containers = "a", pod.Created, pod.Created, containers
	return pod
}

func (w *clusterBuilder) addReadyPod(g *model.PodGroup) *model.Pod {
	pod := w.addBoundPod(g)
	pod.Ready = true
	g.Available++
	return pod
}

func newRequirements(cpus string, selector map[string]string) *fit.Requirements {
	return fit.NewRequirements(&corev1.Pod{Spec: corev1.PodSpec{
		NodeSelector: selector, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpu(cpus)}}},
	}})
}

// addUnschedulablePod adds a new pod that the scheduler has rejected for the given reasons.
func (w *clusterBuilder) addUnschedulablePod(cpus, reasons string) *model.Pod {
	pod := w.addPod(w.newRevision)
	pod.Pending = &model.Pending{Requirements: newRequirements(cpus, nil), Scheduler: corev1.DefaultSchedulerName, Refusal: model.Condition{
		Present: true, Reason: "Unschedulable", TransitionTime: at(0),
		Message: fmt.Sprintf("0/%d nodes are available: %s. preemption: 0/2 nodes are available: 2 Too many pods.", len(w.nodes), reasons),
	}}
	return pod
}

func (w *clusterBuilder) addOversizedPod() *model.Pod {
	return w.addUnschedulablePod("64", "2 Insufficient cpu")
}
func (w *clusterBuilder) addPodOnFullNodes() *model.Pod {
	return w.addUnschedulablePod("4", "2 Insufficient cpu")
}

// addWaitingPod adds a new pod whose container the kubelet cannot create.
func (w *clusterBuilder) addWaitingPod(reason, message string) *model.Pod {
	return w.addBoundPod(w.newRevision, model.Container{Name: "app", Image: "example.com/app:2", Reason: reason, Message: message})
}

func (w *clusterBuilder) addPodWithoutSecret() *model.Pod {
	return w.addWaitingPod("CreateContainerConfigError", `secret "db" not found`)
}

// addCrashingPod adds a pod in back-off, whose last run ended at the given time.
func (w *clusterBuilder) addCrashingPod(g *model.PodGroup, restarts int32, ended int) *model.Pod {
	return w.addBoundPod(g, model.Container{
		Name: "app", Restarts: restarts, Reason: "CrashLoopBackOff",
		Last: &model.Run{Started: at(ended - 1), Finished: at(ended), ExitCode: 1, Reason: "Error"},
	})
}

// addFlappingPod adds a new pod in back-off that was ready during its last run, of 8 s.
func (w *clusterBuilder) addFlappingPod(restarts int32, ended int) *model.Pod {
	pod := w.addCrashingPod(w.newRevision, restarts, ended)
	pod.Initialized, pod.ReadyChanged, pod.Containers[0].Last.Started = pod.Bound, at(ended), at(ended-8)
	return pod
}

// pause pauses the update from second 1 to until, or indefinitely for never.
func (w *snapshotBuilder) pause(until int) {
	w.Workload.Holding, w.Workload.HeldSince, w.Workload.AwaitsPromotion = true, at(1), until == never
	if until != never {
		w.Workload.PausedUntil = at(until)
	}
}

// setQuota gives the Namespace a quota on CPU requests, of which 3 are in use.
func (w *snapshotBuilder) setQuota(hard string) *model.Quota {
	w.Unread.Delete(model.Quotas)
	w.Quotas = []*model.Quota{{Name: "team", Hard: cpuQuota(hard), Used: cpuQuota("3")}}
	return w.Quotas[0]
}

func (w *clusterBuilder) setCreateFailure(message string) {
	w.newRevision.Desired++
	w.newRevision.Failure = &model.Condition{Present: true, True: true, Message: `pods "web-new-x" is forbidden: ` + message, TransitionTime: at(0)}
}

func (w *clusterBuilder) addEvent(about types.UID, reason, message string, first, last int) *model.Event {
	e := &model.Event{Reason: reason, Message: message, First: at(first), Last: at(last)}
	w.Events[about] = append(w.Events[about], e)
	return e
}

func (w *clusterBuilder) addNodePool(created int) *model.NodePool {
	pool := &model.NodePool{Name: fmt.Sprint("pool-", len(w.pools)), Created: at(created), Ready: true}
	w.pools = append(w.pools, pool)
	return pool
}

// setTemplates gives both revisions the same template, except for changes, which alternates paths and new values.
func (w *snapshotBuilder) setTemplates(changes ...string) *model.WorkloadDetails {
	stable := model.Template{
		"containers[app].name": "app", imageField: "example.com/app:2", cpuField: "1", "serviceAccountName": "web", "schedulerName": "default-scheduler",
		"containers[app].env[DB].name": "DB", secretField: "db", "containers[app].env[POOL].name": "POOL", envField: model.Hidden + "1",
		probeField: "/healthz",
	}
	w.WorkloadDetails = &model.WorkloadDetails{Stable: stable, New: maps.Clone(stable)}
	for change := range slices.Chunk(changes, 2) {
		w.WorkloadDetails.New[change[0]] = change[1]
	}
	return w.WorkloadDetails
}

// setNewTag is setTemplates with a change of the image tag.
func (w *snapshotBuilder) setNewTag(changes ...string) *model.WorkloadDetails {
	b := w.setTemplates(changes...)
	b.Stable[imageField] = "example.com/app:1"
	return b
}

// setAdmittedField sets a field of the new pods, as admission would.
func (w *snapshotBuilder) setAdmittedField(path, value string) {
	w.WorkloadDetails.Admitted = maps.Clone(w.WorkloadDetails.New)
	w.WorkloadDetails.Admitted[path] = value
}

const (
	imageField  = "containers[app].image"
	cpuField    = "containers[app].resources.requests.cpu"
	secretField = "containers[app].env[DB].valueFrom.secretKeyRef.name"
	envField    = "containers[app].env[POOL].value"
	probeField  = "containers[app].readinessProbe.httpGet.path"
)

// setStableDurations sets how many seconds stable's pods took for each phase.
func (w *snapshotBuilder) setStableDurations(node, start, ready int) {
	for _, pod := range w.stable.Pods {
		pod.Bound, pod.Started, pod.ReadyChanged = at(longAgo+node), at(longAgo+node+start), at(longAgo+node+start+ready)
	}
}

// addPullFailure adds a new pod whose pulls fail from the first second until the given one.
func (w *clusterBuilder) addPullFailure(why string, until int) {
	w.addEvent(w.addWaitingPod("ErrImagePull", why).UID, model.EventFailed, failedToPull+why, 0, until)
}

// addUnreadyPod adds a new pod whose container runs, and has not passed its probe.
func (w *clusterBuilder) addUnreadyPod() *model.Pod {
	pod := w.addBoundPod(w.newRevision)
	pod.HasRun, pod.Unready = true, &model.Unready{Step: model.ReadinessProbe, Container: "app", Probe: "GET /ready on port 80", FirstRun: true}
	return pod
}

func (w *snapshotBuilder) rollout() *strategy.Rollout { return w.Workload.Strategy.(*strategy.Rollout) }

func (w *snapshotBuilder) deployment() *strategy.Deployment {
	return w.Workload.Strategy.(*strategy.Deployment)
}

// evaluate returns the verdict at the given second, without a history.
func (w *snapshotBuilder) evaluate(seconds int) Verdict {
	w.history = History{}
	return w.advance(seconds)
}

// advance returns the verdict at the given second, with the history of the previous call.
func (w *snapshotBuilder) advance(seconds int) (v Verdict) {
	w.Cluster, w.history.clock = model.NewCluster(w.nodes, w.pools, w.status), clockBound{} // tests add objects with past timestamps
	v, w.history = Evaluate(&w.Snapshot, w.policy, w.history, model.Instant{Time: at(seconds)})
	return v
}

// timeline is a table row: a fault, and the second at which it stalls if nothing changes.
type timeline struct {
	name      string
	arrange   func(*snapshotBuilder)
	cause     model.Cause
	outlook   model.Outlook // at the moment that it stalls
	stallsAt  int
	substring string // part of the message
}

func checkTimelines(t *testing.T, timelines []timeline) {
	t.Helper()
	for _, expected := range timelines {
		t.Run(expected.name, func(t *testing.T) {
			w := newSnapshotBuilder()
			expected.arrange(w)
			v := w.evaluate(-longAgo)
			if expected.stallsAt == never {
				assert.Equal(t, Waiting, v.Status)
				assert.Zero(t, v.StallsAt)
			} else {
				before := w.evaluate(expected.stallsAt - 1)
				assert.Contains(t, []Status{OK, Waiting}, before.Status, "a second before: %s", before.Message)
				assert.False(t, before.Abort)
				v = w.evaluate(expected.stallsAt)
				assert.Equal(t, Stalled, v.Status, "stallsAt is %s", v.StallsAt.Sub(at(0)))
				assert.Equal(t, at(expected.stallsAt), v.StallsAt)
			}
			assert.Equal(t, expected.cause, v.Cause)
			assert.Equal(t, expected.outlook, v.Outlook)
			assert.NotEmpty(t, expected.substring, "the row must expect part of the message %q", v.Message)
			assert.Contains(t, v.Message, expected.substring)
			assert.NotEmpty(t, v.Remedy())
		})
	}
}
