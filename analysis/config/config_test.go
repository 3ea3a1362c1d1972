package config

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/scheduling"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func resolveSettings(namespace, workload model.Settings) Config {
	return Resolve(DefaultPolicy(), &model.Snapshot{NamespaceSettings: namespace, Workload: &model.Workload{Settings: workload}})
}

func TestResolveAppliesWorkloadOverNamespaceOverFlags(t *testing.T) {
	c := resolveSettings(model.Settings{KeyMode: "abort", KeyDoubtfulAfter: "5m"}, model.Settings{KeyDoubtfulAfter: "2m"})

	assert.Equal(t, Policy{Mode: Abort, Autoscaler: scheduling.AutoscalerAuto, HopelessAfter: 15 * time.Second, DoubtfulAfter: 2 * time.Minute}, c.Policy)
	assert.Equal(t, map[string]Origin{KeyMode: FromNamespace, KeyDoubtfulAfter: FromWorkload}, c.Origins)
	assert.Empty(t, c.Warnings)
}

func TestInvalidValueResolvesToTheLaterAbort(t *testing.T) {
	for _, c := range []struct {
		key, inherited, invalid string
		holds                   func(Config) bool
	}{
		{KeyMode, "abort", "Abort", func(c Config) bool { return c.Mode == Observe }},
		{KeyHopelessAfter, "5s", "0s", func(c Config) bool { return c.HopelessAfter == 15*time.Second }},
		{KeyDoubtfulAfter, "5m", "10", func(c Config) bool { return c.DoubtfulAfter == 5*time.Minute }},
		{KeyDeadline, "1m", "soon", func(c Config) bool { return c.ProgressDeadline == model.DefaultDeadline }},
		{KeyReadyWithin, "30s", "0x", func(c Config) bool { return c.ReadyWithin == ReadyWithin{} }},
		{KeyBudgets, "ImagePull=5m", "Pull=1s", func(c Config) bool { return maps.Equal(c.Budgets, Budgets{diagnose.ImagePull: 5 * time.Minute}) }},
		{KeyRetry, "true", "yes", func(c Config) bool { return !c.Retry && c.RetryDisabled }},
		{KeyNeverAbortFor, "ImagePull", "Insufficient", func(c Config) bool { return len(c.NeverAbortFor) == len(diagnose.AllCauses) }},
	} {
		resolved := resolveSettings(model.Settings{c.key: c.inherited}, model.Settings{c.key: c.invalid})
		assert.True(t, c.holds(resolved), "%s: %+v", c.key, resolved)
		require.Len(t, resolved.Warnings, 1, c.key)
		assert.Contains(t, resolved.Warnings[0], fmt.Sprintf("%s: %q", c.key, c.invalid))
	}
}

func TestUnknownKeyWarnsWithTheNearest(t *testing.T) {
	for key, nearest := range map[string]string{"mod": "mode", "doubtfull-after": "doubtful-after", "neverAbortFor": "never-abort-for", "suspend": "guard's own Namespace"} {
		warnings := ListWarnings(model.Settings{model.SettingPrefix + key: "x"}, DefaultPolicy())
		require.Len(t, warnings, 1, key)
		assert.True(t, strings.HasSuffix(warnings[0], nearest), warnings[0])
	}
}

func TestCanAbortRequiresSupportAndOptIn(t *testing.T) {
	for _, c := range []struct {
		traits         model.AbortTraits
		flag, expected bool
	}{
		{model.AbortTraits{}, true, false},
		{model.AbortTraits{Supported: true}, false, true},
		{model.AbortTraits{Supported: true, RequiresOptIn: true}, false, false},
		{model.AbortTraits{Supported: true, RequiresOptIn: true}, true, true},
	} {
		assert.Equal(t, c.expected, Resolve(Policy{AbortDeployments: c.flag}, &model.Snapshot{Workload: &model.Workload{Traits: c.traits}}).CanAbort, "%+v", c)
	}
}
