package fit_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/fit/fittest"
)

func TestVolumes(t *testing.T) {
	const mounts = `volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`
	for claim, expected := range map[string]struct{ rejecting, blocker, unchecked string }{
		`{metadata: {name: other}}`:                                  {blocker: `PersistentVolumeClaim "data" does not exist`},
		`{metadata: {deletionTimestamp: "2027-01-01T00:00:00Z"}}`:    {blocker: "is being deleted"},
		`{spec: {volumeName: pinned}}`:                               {rejecting: "abde"},
		`{spec: {volumeName: labelled}}`:                             {rejecting: "e"},
		`{spec: {volumeName: unread}}`:                               {unchecked: `PersistentVolume "unread" was not read`},
		`{spec: {volumeName: csi}}`:                                  {unchecked: "limit on attached volumes"},
		`{spec: {volumeName: csi, accessModes: [ReadWriteOncePod]}}`: {blocker: "pod db uses it", unchecked: "limit"},
		`{spec: {storageClassName: absent}}`:                         {blocker: `needs StorageClass "absent"`},
		`{spec: {storageClassName: late}}`:                           {unchecked: "where its volume"},
		`{spec: {}}`:                                                 {blocker: "not bound yet"},
	} {
		state := newFourNodeState(
			fittest.NewNode("e", "topology.kubernetes.io/zone: three", ""), newPodOnNodeA("db", "1", mounts),
			fittest.Parse(fittest.Parse(&corev1.PersistentVolumeClaim{}, `metadata: {namespace: shop, name: data}`), claim),
			fittest.Parse(&corev1.PersistentVolume{}, `{metadata: {name: pinned}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [two]}]}]}}}}`),
			fittest.Parse(&corev1.PersistentVolume{}, `metadata: {name: labelled, labels: {failure-domain.beta.kubernetes.io/zone: one__two}}`),
			fittest.Parse(&corev1.PersistentVolume{}, `{metadata: {name: csi}, spec: {csi: {}}}`),
			fittest.Parse(&storagev1.StorageClass{}, `{metadata: {name: late}, volumeBindingMode: WaitForFirstConsumer}`))
		state.Absent.Insert(fit.Ref{Kind: fit.KindClass, Name: "absent"}, fit.Ref{Kind: fit.KindClaim, Namespace: "shop", Name: "data"})

		simulation := fit.NewSimulation(fittest.NewPod("web", "1", mounts), state)

		var blockers string
		for _, hold := range simulation.VolumeBlockers {
			blockers += hold.Message
		}
		assert.Equal(t, expected.rejecting, listRejectingNodes(simulation, state, fit.VolumeZone), claim)
		// An empty expectation means that there must be no text.
		assert.Regexp(t, cmp.Or(expected.blocker, "^$"), blockers, claim)
		assert.Regexp(t, cmp.Or(expected.unchecked, "^$"), strings.Join(simulation.Unchecked, ""), claim)
	}
}
