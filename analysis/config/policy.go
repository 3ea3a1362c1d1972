// Package config resolves flags and annotations into the effective settings of one workload.
package config

import (
	"cmp"
	"maps"
	"strconv"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// Mode says which writes the guard may make to a workload.
type Mode string

// The modes.
const (
	Observe Mode = "observe" // answer and report; Argo Rollouts does the aborting
	Abort   Mode = "abort"   // also abort
	Off     Mode = "off"     // write nothing, and never request an abort
)

// Policy holds the flags, which apply to all workloads. Annotations override them.
type Policy struct {
	Mode          Mode
	Autoscaler    scheduling.AutoscalerHint
	HopelessAfter time.Duration
	DoubtfulAfter time.Duration
	// Budgets override HopelessAfter and DoubtfulAfter per cause.
	Budgets Budgets
	// ReadyWithin, if set, makes every unready pod a doubtful fault.
	ReadyWithin ReadyWithin
	// Retry makes the guard retry its own abort once.
	Retry bool
	// AbortDeployments enables the abort strategies that edit a workload's spec.
	AbortDeployments bool
}

// DefaultPolicy returns the policy when no flag is set.
func DefaultPolicy() Policy {
	return Policy{Mode: Observe, Autoscaler: scheduling.AutoscalerAuto, HopelessAfter: 15 * time.Second, DoubtfulAfter: time.Minute}
}

// AsSettings returns the annotations equivalent to the flags that differ from their defaults.
func (p Policy) AsSettings() model.Settings {
	encode := func(p Policy) model.Settings {
		return model.Settings{
			KeyMode: string(p.Mode), KeyHopelessAfter: p.HopelessAfter.String(), KeyDoubtfulAfter: p.DoubtfulAfter.String(),
			KeyBudgets: p.Budgets.String(), KeyReadyWithin: p.ReadyWithin.String(), KeyRetry: strconv.FormatBool(p.Retry),
		}
	}
	settings, defaults := encode(p), encode(DefaultPolicy())
	maps.DeleteFunc(settings, func(key, value string) bool { return value == defaults[key] })
	return settings
}

// LongestBudget returns the longest budget that cause can have, the progress deadline aside.
func (p Policy) LongestBudget(cause model.Cause) time.Duration {
	return max(p.DoubtfulAfter, p.HopelessAfter, p.Budgets[cause])
}

// Budget returns the configured budget of a hopeless or doubtful fault.
func (p Policy) Budget(f model.Fault) time.Duration {
	if f.Outlook == model.Hopeless {
		return cmp.Or(p.Budgets[f.Cause], p.HopelessAfter)
	}
	return cmp.Or(p.Budgets[f.Cause], p.DoubtfulAfter)
}
