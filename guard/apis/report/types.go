// Package report is the StallReport API. It is a stored format: fields may be added, and none changed.
// Run `make generate` after any change here.
//
// +groupName=rollout-guard.github.io
// +versionName=v1
// +kubebuilder:object:generate=true
package report

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of StallReport.
var GroupVersion = schema.GroupVersion{Group: "rollout-guard.github.io", Version: "v1"}

// The labels of a report.
const (
	// WorkloadLabel holds the workload's UID, since a name can exceed the length limit of a label value.
	WorkloadLabel = "rollout-guard/workload-uid"
	// OpenLabel is "true" until the outcome is final.
	OpenLabel = "rollout-guard/open"
)

// StallReport is the evidence on one attempt at an update that stalled.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:labels={"app.kubernetes.io/name=rollout-guard","app.kubernetes.io/component=reports"}
// +kubebuilder:metadata:annotations={"helm.sh/resource-policy=keep","argocd.argoproj.io/sync-options=Delete=false,Prune=false","kustomize.toolkit.fluxcd.io/prune=disabled"}
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.spec.workload.kind`
// +kubebuilder:printcolumn:name=Workload,type=string,JSONPath=`.spec.workload.name`
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name=Cause,type=string,JSONPath=`.spec.cause`
// +kubebuilder:printcolumn:name=Outcome,type=string,JSONPath=`.status.outcome`
// +kubebuilder:printcolumn:name=By,type=string,JSONPath=`.status.abortedBy`
// +kubebuilder:printcolumn:name=Stalled,type=date,JSONPath=`.spec.stalledAt`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.spec.message`,priority=1
type StallReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Stall  `json:"spec"`
	Status Status `json:"status"`
}

// StallReportList is a list of them.
//
// +kubebuilder:object:root=true
type StallReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StallReport `json:"items"`
}

// Stall is how things stood when the stall was confirmed. It never changes.
type Stall struct {
	Workload Workload `json:"workload"`
	Revision int64    `json:"revision,omitempty"`
	Hash     string   `json:"hash,omitempty"`
	// Attempt counts the stalls of this revision, from 1.
	Attempt int32 `json:"attempt"`

	Cause   string `json:"cause"`
	Outlook string `json:"outlook,omitempty"`
	Message string `json:"message"`
	// Since is when the fault began.
	Since     metav1.Time `json:"since"`
	StalledAt metav1.Time `json:"stalledAt"`
	// DeadlineAt is one progress deadline after the fault began, if the workload has one.
	DeadlineAt *metav1.Time `json:"deadlineAt,omitempty"`

	Findings []Finding `json:"findings,omitempty"`
	// Changes are those from stable's template, in words.
	Changes []string `json:"changes,omitempty"`
	// Output is what a container that failed had to say.
	Output *Output `json:"output,omitempty"`
	// Snapshot is a gzipped snapshot file, which `rollout-guard check -f` reads from the report. It is absent if too large.
	Snapshot []byte `json:"snapshot,omitempty"`
}

// Workload names the report's owner, in the same namespace.
type Workload struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Finding is one fault of the new pods.
type Finding struct {
	Cause    string `json:"cause"`
	Outlook  string `json:"outlook,omitempty"`
	Pods     int    `json:"pods,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	Remedy   string `json:"remedy,omitempty"`
}

// Output is a program's own, with what looks like a credential removed.
type Output struct {
	Pod       string `json:"pod"`
	Container string `json:"container,omitempty"`
	// Log has that container's last lines. The service saves them only with --save-logs.
	Log []string `json:"log,omitempty"`
	// TerminationMessages are the first few that differ, of all the new pods.
	TerminationMessages []string `json:"terminationMessages,omitempty"`
}

// Outcome is what became of a stall.
type Outcome string

// The values of Outcome.
const (
	Stalled    Outcome = "Stalled"    // the verdict requests an abort, and none has happened
	Withheld   Outcome = "Withheld"   // an abort blocker applies
	Aborted    Outcome = "Aborted"    // aborted, and not retried
	Retried    Outcome = "Retried"    // retried, and not yet available
	Recovered  Outcome = "Recovered"  // the same revision became available
	Superseded Outcome = "Superseded" // replaced by another revision, without an abort
)

// Status is what has become of the stall so far.
type Status struct {
	// Outcome is Stalled, Withheld, Aborted, Retried, Recovered or Superseded.
	Outcome       Outcome      `json:"outcome"`
	AbortWithheld string       `json:"abortWithheld,omitempty"`
	AbortedAt     *metav1.Time `json:"abortedAt,omitempty"`
	AbortedBy     string       `json:"abortedBy,omitempty"`
	RetriedAt     *metav1.Time `json:"retriedAt,omitempty"`
	// EndedAt is set once the outcome is final.
	EndedAt *metav1.Time `json:"endedAt,omitempty"`
}
