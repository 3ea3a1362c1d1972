package model

import "time"

// Conditions has the entries of a workload's status.conditions that the guard reads.
type Conditions struct {
	// Progress is the controller's Progressing condition, and Guard the guard's own.
	Progress, Guard Condition
	// Invalid is set while the controller rejects the spec, and Failed once it has failed the workload.
	Invalid, Failed *Condition
	// ConditionCount is the length of the list, and StatusChanged the latest time in it.
	ConditionCount int
	StatusChanged  time.Time
}

// Condition is an entry of status.conditions. The zero value means absent.
type Condition struct {
	Present         bool
	Index           int
	True            bool
	Reason, Message string
	// TransitionTime is lastTransitionTime, and Updated lastUpdateTime.
	TransitionTime, UpdateTime time.Time
}

// Matches reports whether two conditions have the same status, reason and message.
func (c Condition) Matches(other Condition) bool {
	return c.Present == other.Present && c.True == other.True && c.Reason == other.Reason && c.Message == other.Message
}

// ConditionType is the type of the condition that the guard writes.
const ConditionType = "GuardStalled"

// The controllers' reasons, in the Progressing condition and in Events.
const (
	ReasonAborted           = "RolloutAborted"
	ReasonRetry             = "RolloutRetry"
	ReasonPaused            = "RolloutPaused"
	ReasonDeploymentResumed = "DeploymentResumed"
	ReasonResumed           = "RolloutResumed"
	ReasonProgressing       = "ReplicaSetUpdated"
	ReasonComplete          = "NewReplicaSetAvailable"
	ReasonCreateError       = "ReplicaSetCreateError"
	ReasonDeadlineExceeded  = "ProgressDeadlineExceeded"
)
