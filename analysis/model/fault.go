package model

import (
	"strings"
	"time"
)

// Cause identifies a kind of fault. The values are a public contract, and each is declared beside its diagnosis.
type Cause string

// Outlook is whether a fault can resolve without intervention. It selects the fault's timeout.
type Outlook string

// The outlooks.
const (
	Hopeless Outlook = "hopeless" // it needs manual intervention
	Doubtful Outlook = "doubtful" // it can resolve, but no evidence shows that it will
	Hopeful  Outlook = "hopeful"  // it is expected to resolve, or the release did not cause it
)

// BetterThan orders the outlooks from hopeful to hopeless.
func (o Outlook) BetterThan(other Outlook) bool {
	return o != other && (o == Hopeful || other == Hopeless)
}

// Phase is the stage of the pod lifecycle that a fault blocks.
type Phase int

// The phases, in order.
const (
	Creating   Phase = iota // the API server has not admitted the pod
	Scheduling              // the pod has no node
	Starting                // its containers have not run
	Running                 // its containers have run, and it is not stably ready
)

// Fault is one failure of one or more pods.
type Fault struct {
	Cause   Cause
	Outlook Outlook
	Phase   Phase
	// Pods is the number of affected pods. Pod is set if the fault comes from one pod's status.
	Pods int
	Pod  *Pod
	// Description completes "2 of 3 new pods …". It must be constant while the fault is, because it is written to a condition.
	Description string
	Evidence    string
	// Remedy can contain the placeholders below, which the verdict substitutes.
	Remedy  string
	Subject Subject

	Since time.Time
	// Retry is set for a fault that is retried with back-off.
	Retry *Retry
	// BlockedUntil, if set, is when a dependency that explained the fault became ready. Only an attempt that fails later counts.
	BlockedUntil time.Time
	// ExternalCause, if set, describes the cluster change that caused the fault.
	ExternalCause string
	// InsufficientCapacity is set if other pods use the capacity that these need.
	InsufficientCapacity bool
	// Crash is set for a crash loop.
	Crash *Crash
	// HopefulUntil overrides Outlook with Hopeful until that time.
	HopefulUntil time.Time
	NeverStalls  bool
}

// The placeholders for the arguments of a command in a remedy.
const (
	WorkloadPlaceholder = "{workload}" // "rollout/web -n shop"
	PodsPlaceholder     = "{pods}"     // "-n shop -l rollouts-pod-template-hash=6f66f7555d"
)

// Retry is the state of a fault that is retried with back-off.
type Retry struct {
	// FirstFailed is the start of the back-off; zero if unknown.
	FirstFailed, LastFailed time.Time
	MaxBackOff              time.Duration
	InProgress              bool // an attempt is in progress
	TooFewAttempts          bool // too few attempts have failed for a stall
	// Rule is the current state of the rule that rejected the last attempt.
	Rule RuleState
}

// RuleState is the current state of an admission rule that rejected a pod.
type RuleState int

// The values of Rule.
const (
	RuleUnchecked RuleState = iota // unknown until the next attempt
	RuleInEffect                   // the next attempt will fail too
	RuleRemoved                    // it has been changed or removed
)

// NextAttemptAfter returns the latest time of the first attempt after t.
func (r *Retry) NextAttemptAfter(t time.Time) time.Time {
	// The kubelet's initial back-off, and its maximum delay in syncing a pod.
	const first, slack = 10 * time.Second, 15 * time.Second
	return t.Add(min(min(t.Sub(r.FirstFailed), r.MaxBackOff)+first, r.MaxBackOff) + slack)
}

// Crash describes a container with at least two consecutive crashes.
type Crash struct {
	LastRun *Run
	// WasReady is set if the pod was ready before one of the crashes.
	WasReady bool
}

// MarkHopeful makes the fault hopeful and appends reason to its message.
func (f *Fault) MarkHopeful(reason string) {
	f.Outlook = Hopeful
	f.AppendReason(reason)
}

// AppendReason appends to the message a reason for a longer timeout.
func (f *Fault) AppendReason(reason string) {
	if strings.Contains(f.Description, ", but ") {
		f.Description += ", and " + reason
	} else {
		f.Description += ", but " + reason
	}
}

// MarkHopefulUntil is MarkHopeful for a limited time.
func (f *Fault) MarkHopefulUntil(until time.Time, reason string, clock *Clock) {
	if f.Outlook == Hopeful {
		return
	}
	if clock.Before(until) && !clock.Before(f.HopefulUntil) {
		f.AppendReason(reason)
	}
	f.HopefulUntil = Latest(f.HopefulUntil, until)
}

// EffectiveOutlook returns Hopeful before HopefulUntil, and Outlook afterwards.
func (f *Fault) EffectiveOutlook(clock *Clock) Outlook {
	if clock.Before(f.HopefulUntil) {
		return Hopeful
	}
	return f.Outlook
}
