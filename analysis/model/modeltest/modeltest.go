// Package modeltest builds the input of the evaluation stages for their tests.
package modeltest

import (
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// At returns the time that many seconds after the update began.
func At(seconds int) time.Time { return time.Date(2027, 1, 2, 12, 0, seconds, 0, time.UTC) }

// NewUpdate returns, at second now, an update that can be aborted, from two available stable pods to one desired new pod.
func NewUpdate(now int) *model.Update {
	return model.NewUpdate(&model.Snapshot{
		Workload: &model.Workload{
			Namespace: "shop", Kind: "Rollout", Name: "web", Hash: "new", Replicas: 2, Updating: true, Observed: true,
			Kubectl: &model.Kubectl{Undo: "undo ", Retry: "retry ", HashLabel: "hash"}, Traits: model.AbortTraits{Supported: true},
		},
		Groups: model.PodGroups{
			{Role: model.New, Hash: "new", Created: At(0), Desired: 1},
			{Role: model.Stable, Hash: "old", Created: At(-3600), Desired: 2, Available: 2},
		},
	}, model.DefaultDeadline, time.Time{}, At(now))
}
