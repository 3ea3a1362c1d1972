package model

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// WorkloadDetails has the inputs that a verdict needs only during an update or a fault. They
// are read on demand for one workload, and never watched. Its JSON form is part of a snapshot file.
type WorkloadDetails struct {
	// New and Stable are the two revisions' templates; nil if unknown.
	New    Template `json:"new,omitempty"`
	Stable Template `json:"stable,omitempty"`
	// Admitted is the spec of one unready new pod, after admission.
	Admitted Template `json:"admitted,omitempty"`
	// LastSteps has the reason of the kubelet's last routine Event on each container of that pod.
	LastSteps map[string]string `json:"lastSteps,omitempty"`

	Jobs          []Job          `json:"jobs,omitempty"`
	SecretSources []SecretSource `json:"secretSources,omitempty"`
	// ReferencingRollout is the Rollout that takes its template from the workload, if any.
	ReferencingRollout string `json:"borrower,omitempty"`
	// ScheduledPods are the pods of the new revision that have a Scheduled Event, deleted ones included.
	ScheduledPods []ScheduledPod `json:"scheduledPods,omitempty"`
	// Unread lists the parts that RBAC forbids reading, and Failed those whose read returned another error.
	Unread DetailSet `json:"unread,omitempty"`
	Failed DetailSet `json:"failed,omitempty"`

	// Masker hides the literal env values of the templates and the sample pod in a verdict's text.
	Masker safetext.Masker `json:"-"`
	// Requirements are those of the new template, for when it has no pod.
	Requirements *fit.Requirements `json:"-"`
}

// DetailSet is a set of the parts of a WorkloadDetails. The values are stored.
type DetailSet uint16

// The parts.
const (
	DetailTemplates DetailSet = 1 << iota
	DetailPod
	DetailJobs
	DetailSecretSources
	DetailAffectedWorkloads
	DetailLastSteps
	DetailReferencingRollout
	DetailScheduledPods
	// DetailRejectedTemplate is the workload's own template, for masking, when no ReplicaSet could be created from it.
	DetailRejectedTemplate
)

// VolatileDetails are the parts that can change while a fault lasts.
const VolatileDetails = DetailJobs | DetailSecretSources | DetailLastSteps | DetailRejectedTemplate

// Has reports whether any of the parts is in the set.
func (n DetailSet) Has(parts DetailSet) bool { return n&parts != 0 }

// Template is a flattened pod template, with paths such as "containers[web].resources.requests.cpu".
// A value that may be confidential has the prefix Hidden, and can only be compared for equality.
type Template map[string]string

// Hidden is the prefix of a value that must not be displayed.
const Hidden = "hidden:"

// ScheduledPod is the content of a pod's Scheduled Event.
type ScheduledPod struct {
	Name string    `json:"name"`
	Node string    `json:"node"`
	At   time.Time `json:"at"`
}

// Job is a Job of the workload's namespace.
type Job struct {
	Name   string   `json:"name"`
	Images []string `json:"images"`
	// Finished is zero while it runs.
	Finished time.Time `json:"finished,omitzero"`
}

// SecretSource is an object from which an operator creates a Secret.
type SecretSource struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Secret string `json:"secret"`
	// Condition summarizes its status; empty if it has none.
	Condition string `json:"condition,omitempty"`
}

// Dependency is a service that many workloads use, and whose failure affects them all.
type Dependency struct {
	Kind DependencyKind `json:"kind"`
	Name string         `json:"name"`
}

// DependencyKind is a kind of Dependency.
type DependencyKind string

// The kinds.
const (
	Registry  DependencyKind = "registry"
	Policy    DependencyKind = "policy"
	Scheduler DependencyKind = "scheduler"
	// Backend is an unidentified service without which a namespace's pods crash. Its name is the namespace's.
	Backend DependencyKind = "backend"
)

// DependencyFailure records that a dependency fails a workload whose release did not change it.
type DependencyFailure struct {
	Dependency Dependency `json:"dependency"`
	Workload   Ref        `json:"workload"`
	Since      time.Time  `json:"since"`
}
