package config

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// minBudget is the shortest budget, because the cluster's timestamps are whole seconds.
const minBudget = time.Second

// maxBudget keeps a multiple of a budget from overflowing.
const maxBudget = 365 * 24 * time.Hour

// ParseBudget parses a duration from a flag or an annotation.
func ParseBudget(text string) (time.Duration, error) {
	budget, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || budget < minBudget {
		return 0, fmt.Errorf("use a duration of at least %s, such as 90s or 5m", minBudget)
	}
	return min(budget, maxBudget), nil
}

// Budgets maps a cause to its budget.
type Budgets map[model.Cause]time.Duration

// Set adds the items of a list such as "ImagePull=5m,QuotaExceeded=2m" to a copy of the map.
// It keeps the items that are valid, even if some are not.
func (b *Budgets) Set(text string) (err error) {
	budgets := Budgets{}
	maps.Copy(budgets, *b)
	for item := range splitList(text) {
		name, value, _ := strings.Cut(item, "=")
		cause, known := findCause(name)
		if budget, parseErr := ParseBudget(value); !known || cause == diagnose.ProgressDeadlineExceeded {
			err = fmt.Errorf("%.40q is not a cause with a budget; use the form ImagePull=5m", name)
		} else if parseErr != nil {
			err = parseErr
		} else {
			budgets[cause] = budget
		}
	}
	*b = budgets
	return err
}

func (b *Budgets) String() string {
	var items []string
	for _, cause := range slices.Sorted(maps.Keys(*b)) {
		items = append(items, fmt.Sprintf("%s=%s", cause, (*b)[cause]))
	}
	return strings.Join(items, ",")
}

// Type implements pflag.Value.
func (*Budgets) Type() string { return "CAUSE=duration,..." }

// ReadyWithin is a duration, or a multiple of the time that stable's pods took.
type ReadyWithin struct {
	Duration time.Duration
	Factor   float64
}

// Set parses "90s" or "5x". On error it leaves r zero.
func (r *ReadyWithin) Set(text string) (err error) {
	const maxFactor = 1000
	*r = ReadyWithin{}
	number, isMultiple := strings.CutSuffix(strings.TrimSpace(text), "x")
	if !isMultiple {
		r.Duration, err = ParseBudget(text)
		return err
	}
	if factor, err := strconv.ParseFloat(number, 64); err == nil && 1 <= factor && factor <= maxFactor {
		r.Factor = factor
		return nil
	}
	return fmt.Errorf("use a multiple from 1x to %dx, or a duration", maxFactor)
}

func (r *ReadyWithin) String() string {
	switch {
	case r.Factor > 0:
		return fmt.Sprint(r.Factor, "x")
	case r.Duration > 0:
		return r.Duration.String()
	}
	return ""
}

// Type implements pflag.Value.
func (*ReadyWithin) Type() string { return "duration|Nx" }

func splitList(list string) iter.Seq[string] {
	return strings.FieldsFuncSeq(list, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}

func findCause(name string) (model.Cause, bool) {
	if i := slices.IndexFunc(diagnose.AllCauses, func(c model.Cause) bool { return strings.EqualFold(name, string(c)) }); i >= 0 {
		return diagnose.AllCauses[i], true
	}
	return "", false
}
