package scheduling

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

func TestParseRefusal(t *testing.T) {
	for message, expected := range map[string][]model.Cause{
		"0/9 nodes are available: 3 Insufficient vendor.io/tpu, 6 Too many pods..":                                    {InsufficientResources, TooManyPods},
		"0/2 nodes are available: 2 node(s) had taint {team: a}, that the pod didn't tolerate.":                       {UntoleratedTaint},
		"0/2 nodes are available: 2 node(s) had untolerated taint {node.kubernetes.io/disk-pressure: }.":              {NodeUnavailable},
		"0/2 nodes are available: 2 node(s) didn't satisfy existing pods anti-affinity rules.":                        {PodAntiAffinity},
		"0/2 nodes are available: 1 node(s) didn't match pod affinity rules, 1 node(s) exceed max volume count.":      {PodAffinity, VolumeLimit},
		"0/2 nodes are available: 2 node(s) didn't match pod topology spread constraints (missing required label).":   {TopologySpread},
		"0/2 nodes are available: 2 node(s) had no available volume zone. no new claims to deallocate, preemption: x": {VolumeZoneConflict},
		"0/2 nodes are available: pod affinity terms conflict.":                                                       {NodeAffinity},
		"0/2 nodes are available: 2 node has pod using PersistentVolumeClaim with ReadWriteOncePod access mode.":      {VolumeLimit},
		`0/2 nodes are available: waiting for ephemeral volume controller to create the persistentvolumeclaim "x".`:   {VolumeUnbound},
		`0/2 nodes are available: could not find ResourceClaim "shop/gpu".`:                                           {DeviceClaim},
		"": {Unschedulable},
	} {
		var actual []model.Cause
		for _, r := range parseRefusal(message).reasons {
			actual = append(actual, r.cause)
		}
		assert.Equal(t, expected, actual, message)
	}
}
