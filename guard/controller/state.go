package controller

import (
	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

// State is the state of one workload on one replica.
type State struct {
	Phase verdictcache.Phase
	Role  Role
}

// Role is the replica's part in the leader election.
type Role string

// The roles.
const (
	Leader   Role = "Leader"
	Follower Role = "Follower"
)

// Action is one step of a reconciliation. Each one that can write has its own file, action_*.go.
type Action string

// The actions.
const (
	None        Action = "None"
	Wait        Action = "Wait"        // requeue after pollInterval
	LoadDetails Action = "LoadDetails" // read the details that the verdict needs
	Confirm     Action = "Confirm"     // confirm a stall with a live read
	Abort       Action = "Abort"       // confirm again, then abort
	Retry       Action = "Retry"       // undo an abort through the status
	Edit        Action = "Edit"        // apply Verdict.Edit
	SyncStatus  Action = "SyncStatus"  // patch the conditions if they differ from the verdict
)

// NextAction is the transition function of the controller.
func NextAction(state State, v analysis.Verdict) Action {
	leader := state.Role == Leader
	switch {
	case state.Phase == verdictcache.Stale:
		return Wait
	case leader && v.Edit != nil && !verdictcache.IsActiveStall(v):
		return Edit // lifting a pause does not depend on any other read
	case state.Phase == verdictcache.Loading:
		return LoadDetails
	case state.Phase == verdictcache.Settling:
		return Wait
	case leader && v.Enforce:
		return Abort
	case state.Phase == verdictcache.Unconfirmed, leader && v.Edit != nil:
		return Confirm
	case state.Phase == verdictcache.ReloadDue:
		return LoadDetails
	case !leader:
		return None
	case v.Retry:
		return Retry
	default:
		return SyncStatus
	}
}
