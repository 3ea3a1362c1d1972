package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// The keys of the annotations.
const (
	KeyMode          = model.SettingPrefix + "mode"
	KeyHopelessAfter = model.SettingPrefix + "hopeless-after"
	KeyDoubtfulAfter = model.SettingPrefix + "doubtful-after"
	KeyReadyWithin   = model.SettingPrefix + "ready-within"
	KeyBudgets       = model.SettingPrefix + "budgets"
	KeyRetry         = model.SettingPrefix + "retry"
	KeyNeverAbortFor = model.SettingPrefix + "never-abort-for"
	KeySkipHash      = model.SettingPrefix + "skip-hash"
	KeyDeadline      = model.SettingPrefix + "progress-deadline"
	KeySuspend       = model.SettingPrefix + "suspend"
)

// annotation is one that a workload or its Namespace can have. The error of parse completes a warning about value.
type annotation struct {
	key   string
	parse func(c *Config, value string, flags Policy) error
}

var annotations = []annotation{
	{KeyMode, parseMode},
	{KeyHopelessAfter, func(c *Config, value string, flags Policy) error {
		return setBudget(&c.HopelessAfter, value, flags.HopelessAfter)
	}},
	{KeyDoubtfulAfter, func(c *Config, value string, flags Policy) error {
		return setBudget(&c.DoubtfulAfter, value, flags.DoubtfulAfter)
	}},
	{KeyReadyWithin, func(c *Config, value string, _ Policy) error {
		return wrapError("is ignored", c.ReadyWithin.Set(value))
	}},
	{KeyBudgets, func(c *Config, value string, _ Policy) error {
		return wrapError("is ignored in part", c.Budgets.Set(value))
	}},
	{KeyRetry, parseRetry},
	{KeyNeverAbortFor, parseNeverAbortFor},
	{KeySkipHash, func(c *Config, value string, _ Policy) error { c.SkipHash = strings.TrimSpace(value); return nil }},
	{KeyDeadline, func(c *Config, value string, _ Policy) error {
		return setBudget(&c.ProgressDeadline, value, model.DefaultDeadline)
	}},
}

func wrapError(prefix string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", prefix, err)
}

func parseMode(c *Config, value string, _ Policy) error {
	switch mode := Mode(value); {
	case mode == Observe || mode == Abort:
		c.Mode = mode
	case strings.EqualFold(value, string(Off)), value == "false": // YAML parses a bare off as false
		c.Mode = Off
	default:
		if c.Mode == Abort {
			c.Mode = Observe
		}
		return fmt.Errorf("is not observe, abort or off, so the mode is %s", c.Mode)
	}
	return nil
}

// setBudget keeps the longer of *budget and fallback if value is invalid.
func setBudget(budget *time.Duration, value string, fallback time.Duration) error {
	parsed, err := ParseBudget(value)
	*budget = cmp.Or(parsed, max(*budget, fallback))
	return wrapError("is ignored", err)
}

func parseRetry(c *Config, value string, _ Policy) error {
	c.Retry = strings.EqualFold(value, "true")
	if c.RetryDisabled = !c.Retry; c.RetryDisabled && !strings.EqualFold(value, "false") {
		return errors.New("is not true or false, so no abort is retried")
	}
	return nil
}

// parseNeverAbortFor exempts every cause if one name is unknown, since it may have been meant for any of them.
func parseNeverAbortFor(c *Config, value string, _ Policy) error {
	c.NeverAbortFor = nil
	for name := range splitList(value) {
		cause, known := findCause(name)
		if !known {
			c.NeverAbortFor = diagnose.AllCauses
			return fmt.Errorf("has %.40q, which is not a cause, so no cause aborts", name)
		}
		c.NeverAbortFor = append(c.NeverAbortFor, cause)
	}
	return nil
}
