package model

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
)

// Pod is a pod of a group. One is in memory for every pod in the cluster, so the fields of an unhealthy pod are behind pointers.
type Pod struct {
	Name string
	UID  types.UID
	Node string
	// Hash is its controller-revision-hash label, which a ReplicaSet's pod lacks.
	Hash    string
	Created time.Time
	// Bound is when it was scheduled, and Initialized when its init containers completed.
	Bound, Initialized time.Time
	ReadyChanged       time.Time
	// Started is when the last of its containers started, if none has restarted.
	Started time.Time
	Ready   bool
	// HasRun is set once any of its containers has started.
	HasRun bool
	// Terminating is set while it is being deleted, preempted or drained.
	Terminating bool
	// Starting is set from its binding until the kubelet first tries to create a container.
	Starting bool

	Pending     *Pending     // set until it has a node
	Unready     *Unready     // set while it has a node and is not ready
	Termination *Termination // set once it will never run again
	Containers  []Container  // only those that have a waiting error or have terminated
}

// Pending is the state of a pod without a node.
type Pending struct {
	Requirements *fit.Requirements
	// PinnedNode is the only node that it can use, as for a DaemonSet's pod; otherwise empty.
	PinnedNode string
	Claims     []string
	// DeviceClaims name the ResourceClaims, or templates of them, that are not known to exist.
	DeviceClaims []string
	Scheduler    string
	Gates        []string
	// SchedulingGroup is the name of the PodGroup in spec.schedulingGroup, if any.
	SchedulingGroup string
	// HasDevices is set if the pod has resourceClaims.
	HasDevices bool
	// Nominated is set if the pod has a nominatedNodeName: during preemption, or while its devices or volumes are bound.
	Nominated bool
	// Refusal is the condition PodScheduled=False, if a scheduler has set it.
	Refusal Condition
}

// Unready describes what a scheduled pod is waiting for.
type Unready struct {
	Step Step
	// Container and Image are those of the first unready container, if any.
	Container, Image string
	// Probe describes the pending probe, as "GET /healthz on port 8080"; empty if unknown.
	Probe string
	// HasPostStartHook is set if the container has a postStart hook.
	HasPostStartHook bool
	// FirstRun is set if the container is running and has never restarted.
	FirstRun bool
	// Gate is the first unmet readiness gate, and GateReason the reason of its condition.
	Gate, GateReason string
}

// Step is the start-up stage of a container.
type Step int

// The values of Step.
const (
	ContainersReady   Step = iota // every container is ready
	ContainerCreating             // includes the image pull and the postStart hook
	Initializing                  // an init container is running
	StartupProbe                  // the container is running, and has not passed this probe
	ReadinessProbe
)

// Termination is the status message and time of a pod that has failed or succeeded.
type Termination struct {
	Message string
	At      time.Time
}

// Container is the status of an init, sidecar or main container.
type Container struct {
	Name, Image string
	Init        bool
	// HasProbe is set if it has a readiness or startup probe.
	HasProbe    bool
	MemoryLimit int64
	Restarts    int32
	// Reason and Message are those of its waiting state.
	Reason, Message string
	RunningSince    time.Time
	// Last is its latest finished run, and Previous the one before; nil if unknown.
	Last, Previous *Run
	Sidecars       []Sidecar
}

// Sidecar is another container of the same pod that is on its first run, and is unready or has a probe.
type Sidecar struct {
	Name    string
	Ready   bool
	Started time.Time
	// ProbeDelay is the initialDelaySeconds of its readiness probe, or else of its startup probe.
	ProbeDelay time.Duration
}

// Run is one finished run of a container.
type Run struct {
	Started, Finished time.Time
	ExitCode          int32
	Reason            string
	// Message is the container runtime's error, never the program's output.
	Message string
}

// Duration is 0 for a container that failed to start, whose start time the runtime sets to the Unix epoch.
func (r *Run) Duration() time.Duration {
	if r.Started.Unix() <= 0 {
		return 0
	}
	return r.Finished.Sub(r.Started)
}

// WasStopped reports whether the exit code is that of a stop request: 0, SIGTERM or SIGKILL.
func (r *Run) WasStopped() bool { return r.ExitCode == 0 || r.ExitCode == 143 || r.ExitCode == 137 }

// IsUnhealthy reports whether a pod that is neither terminating nor ended is unready or has restarted.
func (p *Pod) IsUnhealthy() bool {
	return p.Termination == nil && !p.Terminating && (!p.Ready || len(p.Containers) > 0)
}

// UnreadySince is the later of a scheduled pod's binding and its last readiness transition.
func (p *Pod) UnreadySince() time.Time { return Latest(p.Bound, p.ReadyChanged) }
