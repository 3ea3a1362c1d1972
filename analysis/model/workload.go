package model

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Kind is the kind of a workload, as the API names it.
type Kind string

// Ref identifies a workload.
type Ref struct {
	Namespace string `json:"namespace"`
	Kind      Kind   `json:"kind"`
	Name      string `json:"name"`
}

// String returns the form "rollout shop/web".
func (r Ref) String() string {
	return strings.ToLower(string(r.Kind)) + " " + r.Namespace + "/" + r.Name
}

// Command appends the name and namespace to prefix, and quotes the result in backticks.
func (r Ref) Command(prefix string) string {
	return "`" + prefix + safetext.SanitizeShellWord(r.Name) + " -n " + safetext.SanitizeShellWord(r.Namespace) + "`"
}

// DefaultDeadline is both controllers' default for progressDeadlineSeconds, and the guard's for kinds without one.
const DefaultDeadline = 600 * time.Second

// Workload has what is common to all kinds. The fields of one kind are in its Strategy.
type Workload struct {
	Ref
	UID                  types.UID
	ResourceVersion      string
	Generation, Revision int64
	// Hash and StableHash identify its revisions, if its status does.
	Hash, StableHash string
	Settings         Settings
	Replicas         int32
	// Deadline is zero for a kind without progressDeadlineSeconds. MinReady is minReadySeconds.
	Deadline, MinReady time.Duration
	// Observed is set once the controller has seen this generation.
	Observed bool
	// Paused is set if anyone but the guard has set spec.paused.
	Paused bool
	// Updating is false on a first deploy, and once an update is fully promoted.
	Updating bool
	// Surges is set if old pods are removed as new ones become available.
	Surges bool
	// Incidental is set if it has finished, or is part of another workload. Listings skip it.
	Incidental bool
	// Aborted is true, and Abort non-nil, from an abort until the next retry or revision.
	Aborted bool
	Abort   *Abort
	// PromotedAt is when its last update completed, if the status records that.
	PromotedAt time.Time
	Conditions
	UpdateStep
	Traffic
	Kubectl *Kubectl
	Traits  AbortTraits
	// Strategy is nil for a kind that needs nothing but BaseStrategy.
	Strategy AbortStrategy
}

// IsRejected reports whether the controller or the API server has rejected the latest spec, or the controller has failed the workload.
func (w *Workload) IsRejected() bool {
	return w.Invalid != nil || w.Failed != nil || w.Progress.Reason == ReasonCreateError
}

// UpdateStep describes the step that an update has reached. It is zero for a kind without steps.
type UpdateStep struct {
	// Holding is set where an update normally rests with its pods up: at a pause, analysis,
	// experiment or plugin step, and while a blue-green waits for promotion.
	Holding bool
	// AwaitsStep is set while it waits for an Experiment or an AnalysisRun.
	AwaitsStep bool
	// AwaitsPromotion is set if it cannot pass the step without a manual promotion.
	AwaitsPromotion bool
	// HeldSince is the start of the pause, and PausedUntil the end of a timed one.
	HeldSince, PausedUntil time.Time
	// Baselines names the Experiment's templates that copy stable's.
	Baselines []string
	// ProgressThreshold is how many new pods must be available for the step; nil for all.
	ProgressThreshold *intstr.IntOrString
}

// Traffic describes how requests are routed. It is zero if every ready pod serves.
type Traffic struct {
	// ActiveService names the Service whose selector switches between revisions.
	ActiveService string
	// CanaryWeight is the percentage that a traffic router sends to the new revision.
	CanaryWeight int32
}

// Kubectl has the kubectl commands and label of one kind.
type Kubectl struct {
	// Undo and Retry are prefixes for Ref.Command. Retry is empty if the kind has none.
	Undo, Retry string
	// HashLabel distinguishes the pods of one revision from those of another.
	HashLabel string
}

// Abort is what a workload's status records about an abort.
type Abort struct {
	At time.Time
	// By is the guard, a controller, or the program that a person used; empty if unknown.
	By string
	// Metric names the metric whose failure caused it, if any.
	Metric string
}

// Guard is the guard's field manager name, and the name of its metric.
const Guard = "rollout-guard"

// SettingPrefix is the prefix of every annotation key that the guard reads.
const SettingPrefix = "rollout-guard/"

// Settings are an object's annotations under SettingPrefix, by full key.
type Settings map[string]string
