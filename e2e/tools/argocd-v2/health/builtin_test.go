package health

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHealthMatchesBuiltInOnArgoCDFixtures(t *testing.T) {
	checks := loadShippedChecks(t)
	rollouts := filepath.Join(findModuleDir(t, "github.com/argoproj/argo-cd/v2"), "resource_customizations/argoproj.io/Rollout/testdata")
	deployments := filepath.Join(findModuleDir(t, "github.com/argoproj/gitops-engine"), "pkg/health/testdata")

	for _, pattern := range []string{rollouts + "/*.yaml", rollouts + "/*/*.yaml", deployments + "/deployment-*.yaml", deployments + "/statefulset*.yaml", deployments + "/daemonset*.yaml"} {
		fixtures, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, fixtures, pattern)
		for _, fixture := range fixtures {
			t.Run(filepath.Base(fixture), func(t *testing.T) {
				content, err := os.ReadFile(fixture)
				require.NoError(t, err)
				object := parseManifest(t, string(content))
				assert.Equal(t, evaluateHealth(t, builtIn, object), evaluateHealth(t, checks, object))
			})
		}
	}
}

func TestHealthMatchesBuiltInOnOtherStates(t *testing.T) {
	checks := loadShippedChecks(t)
	for name, manifest := range map[string]string{
		"Deployment just created":          newDeployment(``),
		"Deployment short of new pods":     newDeployment(`observedGeneration: 3, replicas: 2, updatedReplicas: 1`),
		"Deployment short of ready pods":   newDeployment(`observedGeneration: 3, replicas: 2, updatedReplicas: 2`),
		"Deployment complete":              newDeployment(`observedGeneration: 3, replicas: 2, updatedReplicas: 2, availableReplicas: 2`),
		"Rollout with no phase or hash":    newRollout(`observedGeneration: "3", conditions: []`),
		"Rollout with no phase, mid-steps": newRollout(current + `stableRS: old, replicas: 1, updatedReplicas: 1, availableReplicas: 1, conditions: []`),
	} {
		t.Run(name, func(t *testing.T) {
			object := parseManifest(t, manifest)
			assert.Equal(t, evaluateHealth(t, builtIn, object), evaluateHealth(t, checks, object))
		})
	}
}

// Argo CD has few fixtures of these kinds, so this enumerates the states that reach every branch of its checks.
func TestHealthMatchesBuiltInForStatefulSetsAndDaemonSets(t *testing.T) {
	checks := loadShippedChecks(t)
	for _, strategy := range []string{"", "type: OnDelete", "type: RollingUpdate", "type: RollingUpdate, rollingUpdate: {}", "type: RollingUpdate, rollingUpdate: {partition: 1}"} {
		for state := range 54 {
			observedGeneration, ready, updated, current := []int{0, 2, 3}[state%3], state/3%3, state/9%3, []string{"old", "abc"}[state/27]
			for _, manifest := range []string{
				newAppsWorkload("StatefulSet", strategy, fmt.Sprintf("observedGeneration: %d, readyReplicas: %d, updatedReplicas: %d, currentReplicas: 1, currentRevision: %s", observedGeneration, ready, updated, current)),
				newAppsWorkload("DaemonSet", strategy, fmt.Sprintf("observedGeneration: %d, numberAvailable: %d, updatedNumberScheduled: %d", observedGeneration, ready, updated)),
			} {
				object := parseManifest(t, manifest)
				assert.Equal(t, evaluateHealth(t, builtIn, object), evaluateHealth(t, checks, object), manifest)
			}
		}
	}
}
