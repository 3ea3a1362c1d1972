package kinds

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func compactDeployment(t *testing.T, manifest string) *model.Workload {
	t.Helper()
	d := deployment{fittest.Parse(&appsv1.Deployment{}, manifest)}
	assert.Equal(t, d.Compact(), deployment{d.Scrub().(*appsv1.Deployment)}.Compact(), "Scrub changes the compact form of %s", manifest)
	return d.Compact()
}

const ownsPaused = `fieldsV1: {"f:spec": {"f:paused": {}}}`

func TestDeploymentOwnerIsNamedWithItsRollbackCommand(t *testing.T) {
	for metadata, expected := range map[string]string{
		`annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: apps}`: "Helm release shop owns it; roll back with `helm rollback shop -n apps`",
		`ownerReferences: [{kind: Canary, name: front, controller: true}]`:                     "Canary front owns it; revert the change in that object, for example with `kubectl edit canary/front -n prod`",
		`managedFields: [{manager: flux, operation: Apply, ` + ownsPaused + `}]`:               "flux applies its spec.paused; revert the change there, or run `kubectl rollout undo deployment/web -n prod`",
		`ownerReferences: [{kind: Application, name: front}]`:                                  "",
		`managedFields: [{manager: kubectl, operation: Update, ` + ownsPaused + `}]`:           "",
	} {
		assert.Equal(t, expected, compactDeployment(t, "metadata: {name: web, namespace: prod, "+metadata+"}").Traits.Owner, metadata)
	}
}

func TestPauseWithoutMarkerBelongsToItsFieldManager(t *testing.T) {
	const guardEntry, otherEntry = `{manager: rollout-guard, ` + ownsPaused + `}`, `{manager: kubectl, ` + ownsPaused + `}`
	for entries, aborted := range map[string]bool{guardEntry: true, otherEntry: false, guardEntry + "," + otherEntry: false} {
		w := compactDeployment(t, "{spec: {paused: true}, metadata: {managedFields: ["+entries+"]}}")
		assert.Equal(t, aborted, w.Aborted, entries)
		assert.Equal(t, !aborted, w.Paused, entries)
	}
}
