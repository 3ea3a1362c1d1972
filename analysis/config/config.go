package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Config is the effective configuration of one workload.
type Config struct {
	Policy
	// CanAbort is set if the workload's kind can be aborted, and any flag that this requires is set.
	CanAbort bool
	// RetryDisabled is set if an annotation turns the retry off.
	RetryDisabled bool
	// ProgressDeadline applies to a kind that has no progressDeadlineSeconds.
	ProgressDeadline time.Duration
	NeverAbortFor    []model.Cause
	SkipHash         string
	Suspended        bool
	// Warnings describes each annotation that is invalid or has no effect.
	Warnings []string
	// Origins has the origin of each value that an annotation set, by key. The others come from the Policy.
	Origins map[string]Origin
}

// Origin is the object whose annotation set a value.
type Origin string

// The origins.
const (
	FromNamespace      Origin = "Namespace"
	FromWorkload       Origin = "workload"
	FromGuardNamespace Origin = "the guard's Namespace"
)

// Resolve applies the Namespace's annotations, then the workload's, to policy.
// An invalid value adds a warning, and resolves to the choice that aborts later.
func Resolve(policy Policy, s *model.Snapshot) Config {
	w := s.Workload
	lacksOptIn := w.Traits.RequiresOptIn && !policy.AbortDeployments
	c := Config{Policy: policy, CanAbort: w.Traits.Supported && !lacksOptIn, ProgressDeadline: model.DefaultDeadline}
	c.apply(FromNamespace, s.NamespaceSettings, s.GuardSettings, policy)
	c.apply(FromWorkload, w.Settings, s.GuardSettings, policy)
	if lacksOptIn && Mode(w.Settings[KeyMode]) == Abort {
		c.warn(KeyMode, string(Abort), "has no effect on a Deployment unless the guard runs with --abort-deployments")
	}
	if value := s.GuardSettings[KeySuspend]; value != "" && !strings.EqualFold(value, "false") {
		c.Suspended = true
		c.setOrigin(KeySuspend, FromGuardNamespace)
		if !strings.EqualFold(value, "true") {
			c.warn(KeySuspend, value, "is not true or false, so aborts are suspended")
		}
	}
	return c
}

// ListWarnings returns the warnings for a workload's annotations alone.
func ListWarnings(settings model.Settings, policy Policy) []string {
	return Resolve(policy, &model.Snapshot{Workload: &model.Workload{Settings: settings}}).Warnings
}

func (c *Config) apply(origin Origin, settings, guardSettings model.Settings, flags Policy) {
	if len(settings) == 0 {
		return
	}
	for _, a := range annotations {
		if value, isSet := settings[a.key]; isSet {
			c.setOrigin(a.key, origin)
			if err := a.parse(c, value, flags); err != nil {
				c.warn(a.key, value, err.Error())
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch {
		case slices.ContainsFunc(annotations, func(a annotation) bool { return a.key == key }), key == KeySuspend && maps.Equal(settings, guardSettings):
		case key == KeySuspend:
			c.warn(key, settings[key], "is ignored: it counts only on the guard's own Namespace")
		default:
			c.Warnings = append(c.Warnings, fmt.Sprintf("annotation %.80q is ignored: the guard has no such setting; the nearest is %s", safetext.Redact(key), findNearestKey(key)))
		}
	}
}

func (c *Config) setOrigin(key string, origin Origin) {
	if c.Origins == nil {
		c.Origins = map[string]Origin{}
	}
	c.Origins[key] = origin
}

func (c *Config) warn(key, value, problem string) {
	c.Warnings = append(c.Warnings, safetext.Sanitize(fmt.Sprintf("annotation %s: %.80q %s", key, safetext.Redact(value), problem)))
}

// findNearestKey returns the known key that shares the most bigrams with key.
func findNearestKey(key string) string {
	name := strings.ToLower(strings.TrimPrefix(key, model.SettingPrefix))
	countBigrams := func(a annotation) (count int) {
		for i := len(model.SettingPrefix); i+2 <= len(a.key); i++ {
			if strings.Contains(name, a.key[i:i+2]) {
				count++
			}
		}
		return count
	}
	return slices.MaxFunc(annotations, func(a, b annotation) int { return countBigrams(a) - countBigrams(b) }).key
}
