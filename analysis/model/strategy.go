package model

import "time"

// AbortStrategy is the part of an abort that depends on the kind of workload. Package kinds sets it.
type AbortStrategy interface {
	// IsUpdatingTo reports whether w is in the middle of an update to g.
	IsUpdatingTo(w *Workload, g *PodGroup) bool
	// FindInconsistency returns why no verdict is possible; empty if one is.
	FindInconsistency(*Update) string
	// HasPendingTemplate reports whether the controller has yet to create a revision for the current template.
	HasPendingTemplate(*Update) bool
	// IsAtCutover reports whether traffic has switched, or can switch at any moment, to the new revision.
	// heldByOthers is set if the stalled pods are an experiment's or a test's, which delays the switch.
	IsAtCutover(u *Update, heldByOthers bool) bool
	// NewPodsServe reports whether the new revision receives traffic, given its number of ready pods.
	NewPodsServe(w *Workload, readyCount int) bool
	// FindBlocker returns the strategy's own reason to withhold an abort; empty if it has none.
	FindBlocker(*Update, HealthFunc) Withheld
	// NextEdit returns the next write to the spec, given whether an abort or a retry is due; nil for none.
	NextEdit(u *Update, health HealthFunc, abort, retry bool) *Edit
}

// HealthFunc returns a group's number of ready pods without a fault, and whether most of its pods crash.
type HealthFunc func(*PodGroup) (readyCount int32, mostCrash bool)

// BaseStrategy has the behavior of a kind that is never aborted. Strategies embed it for their defaults.
type BaseStrategy struct{}

// IsUpdatingTo implements AbortStrategy.
func (BaseStrategy) IsUpdatingTo(w *Workload, _ *PodGroup) bool { return w.Updating }

// FindInconsistency implements AbortStrategy.
func (BaseStrategy) FindInconsistency(*Update) string { return "" }

// HasPendingTemplate implements AbortStrategy.
func (BaseStrategy) HasPendingTemplate(*Update) bool { return false }

// IsAtCutover implements AbortStrategy.
func (BaseStrategy) IsAtCutover(*Update, bool) bool { return false }

// NewPodsServe implements AbortStrategy.
func (BaseStrategy) NewPodsServe(_ *Workload, readyCount int) bool { return readyCount > 0 }

// FindBlocker implements AbortStrategy.
func (BaseStrategy) FindBlocker(*Update, HealthFunc) Withheld { return "" }

// NextEdit implements AbortStrategy.
func (BaseStrategy) NextEdit(*Update, HealthFunc, bool, bool) *Edit { return nil }

// AbortTraits are the facts about an abort that a kind derives from the workload object alone.
type AbortTraits struct {
	// Supported is set if the kind can be aborted, and RequiresOptIn if only with --abort-deployments.
	Supported, RequiresOptIn bool
	// SupportsMetric is set if the kind can call the guard's web metric, and UsesMetric if this workload does, other than as a dry run.
	SupportsMetric, UsesMetric bool
	// Overridden is set if a person has forced the update to complete.
	Overridden bool
	// GrowsStableFirst is set if an abort scales stable up before it frees the new pods' capacity.
	GrowsStableFirst bool
	// AbortFinished is set once an abort has been carried out far enough to be retried.
	AbortFinished bool
	// PausedByGuard is set while spec.paused is the guard's. Workload.Paused is then false.
	PausedByGuard bool
	// Details are the parts of the WorkloadDetails that FindBlocker reads.
	Details DetailSet
	// Owner, if set, names who else manages the workload and how to roll back, and rules out an abort.
	Owner string
	// RetriedAt is when the guard retried the current revision, if the object records that.
	RetriedAt time.Time
}

// Withheld is the reason not to abort a stalled update. The values are a public contract.
type Withheld string

// The reasons.
const (
	NotARollout        Withheld = "NotARollout"
	AlreadyAborted     Withheld = "AlreadyAborted"
	NoUpdateInProgress Withheld = "NoUpdateInProgress"
	TrafficSwitched    Withheld = "TrafficSwitched"
	OperatorOverride   Withheld = "OperatorOverride"
	RollingBack        Withheld = "RollingBack"
	WorkloadRef        Withheld = "WorkloadRef"
	ManagedByOwner     Withheld = "ManagedByOwner"
	NewVersionHasRun   Withheld = "NewVersionHasRun"
	StableUnavailable  Withheld = "StableUnavailable"
	DryRun             Withheld = "DryRun"
	Disabled           Withheld = "Disabled"
)
