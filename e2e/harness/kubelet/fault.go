// Package kubelet simulates the kubelet for pods with an injected fault. It writes the statuses and
// Events that Kubernetes 1.34's kubelet wrote for the same faults, with the same retry schedule.
package kubelet

import (
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const (
	// FaultKey is the label of the pods that this package simulates and kwok ignores. The annotation
	// with the same key holds their Fault as JSON.
	FaultKey = "e2e.rollout-guard/fault"
	// KwokNodeAnnotation selects the nodes that kwok keeps ready.
	KwokNodeAnnotation = "kwok.x-k8s.io/node"
)

// Kind is the type of a fault.
type Kind string

// The faults that can be simulated. A pod with the zero Kind starts normally.
const (
	ImageNotFound        Kind = "ImageNotFound"
	ImageUnauthorized    Kind = "ImageUnauthorized"
	InvalidImageName     Kind = "InvalidImageName"
	RegistryDown         Kind = "RegistryDown"
	RegistryThrottling   Kind = "RegistryThrottling"
	SecretMissing        Kind = "SecretMissing"
	RunsAsRoot           Kind = "RunsAsRoot"
	ConfigMapMissing     Kind = "ConfigMapMissing"
	NoPodNetwork         Kind = "NoPodNetwork"
	Crash                Kind = "Crash"
	OutOfMemory          Kind = "OutOfMemory"
	NotReady             Kind = "NotReady"
	PostStartHookFailure Kind = "PostStartHookFailure"
	// Migration keeps the first pod of a ReplicaSet running but unready, and crashes the others, until
	// the fault resolves.
	Migration Kind = "Migration"
	// ReadinessGateUnmet leaves the pod's readiness gates unmet.
	ReadinessGateUnmet Kind = "ReadinessGateUnmet"
)

// Fault configures the behaviour of a template's pods after they are bound to a node.
type Fault struct {
	Kind Kind
	// ResolvesAfter is the time from the pod's binding until the fault resolves. The pod then starts
	// at its next retry. Zero means never.
	ResolvesAfter time.Duration
	// ResolvesAt is the absolute time at which the fault resolves, for a fault that spans several
	// pods.
	ResolvesAt time.Time `json:",omitzero"`
	// StartupDelay is the time that a healthy container takes to become ready.
	StartupDelay time.Duration
	// ProbeStatusCode is the HTTP status of a failing readiness probe. The default is 503.
	ProbeStatusCode int
	// CrashCount, if nonzero, is the number of crashes after which the container keeps running.
	CrashCount int32
	// LogOutput is the container's log, and TerminationMessage is its termination message.
	LogOutput, TerminationMessage string `json:",omitempty"`
	// RunDuration is the time from container start to crash. The default is 1 s.
	RunDuration time.Duration
	// ReadyWhileRunning marks a crashing pod ready while its container runs, as for a pod without a
	// readiness probe.
	ReadyWhileRunning bool
	// MaxPods, if nonzero, limits the fault to the first MaxPods pods of each ReplicaSet.
	MaxPods int
	// SkipPods exempts the first SkipPods pods of each ReplicaSet from the fault.
	SkipPods int
	// Backoff overrides the kubelet's initial retry delay of 10 s.
	Backoff time.Duration
	// TerminationDelay is the time for which a deleted pod keeps its node's resources allocated.
	TerminationDelay time.Duration
}

// durationsAsNanoseconds is required because json/v2 has no default format for time.Duration.
var durationsAsNanoseconds = jsonv1.FormatDurationAsNano(true)

// AnnotatePod stores f in the metadata of a pod or pod template, under FaultKey.
func (f Fault) AnnotatePod(pod *metav1.ObjectMeta) {
	encoded, err := json.Marshal(f, durationsAsNanoseconds)
	utilruntime.Must(err)
	metav1.SetMetaDataLabel(pod, FaultKey, "true")
	metav1.SetMetaDataAnnotation(pod, FaultKey, string(encoded))
}

func decodeFault(pod *corev1.Pod) (Fault, error) {
	var fault Fault
	err := json.Unmarshal([]byte(pod.Annotations[FaultKey]), &fault, durationsAsNanoseconds)
	return fault, err
}
