package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/verdictcache"
)

func TestNextAction(t *testing.T) {
	var (
		waiting     = analysis.Verdict{Status: analysis.Waiting}
		stalled     = analysis.Verdict{Status: analysis.Stalled, Abort: true}
		enforced    = analysis.Verdict{Status: analysis.Stalled, Abort: true, Enforce: true}
		pause       = analysis.Verdict{Status: analysis.Stalled, Abort: true, Enforce: true, Edit: &model.Edit{Action: model.EditPause}}
		stalledEdit = analysis.Verdict{Status: analysis.Stalled, Edit: &model.Edit{Action: model.EditRemoveMarker}}
		resume      = analysis.Verdict{Status: analysis.Unknown, Edit: &model.Edit{Action: model.EditResume}}
		retry       = analysis.Verdict{Status: analysis.Stalled, AbortWithheld: model.AlreadyAborted, Retry: true}
		retryByEdit = analysis.Verdict{Status: analysis.Stalled, AbortWithheld: model.AlreadyAborted, Retry: true, Edit: resume.Edit}
	)
	for name, test := range map[string]struct {
		phase            verdictcache.Phase
		verdict          analysis.Verdict
		leader, follower Action
	}{
		"stale watch blocks an abort":     {verdictcache.Stale, enforced, Wait, Wait},
		"stale watch blocks an edit":      {verdictcache.Stale, resume, Wait, Wait},
		"missing details":                 {verdictcache.Loading, waiting, LoadDetails, LoadDetails},
		"missing details block a retry":   {verdictcache.Loading, retry, LoadDetails, LoadDetails},
		"resume needs no details":         {verdictcache.Loading, resume, Edit, LoadDetails},
		"missing details block an abort":  {verdictcache.Loading, enforced, LoadDetails, LoadDetails},
		"pending peers block an abort":    {verdictcache.Settling, enforced, Wait, Wait},
		"pending peers block a condition": {verdictcache.Settling, waiting, Wait, Wait},
		"unconfirmed stall":               {verdictcache.Unconfirmed, stalled, Confirm, Confirm},
		"unconfirmed abort":               {verdictcache.Unconfirmed, enforced, Abort, Confirm},
		"confirmed stall":                 {verdictcache.Current, stalled, SyncStatus, None},
		"confirmed abort":                 {verdictcache.Current, enforced, Abort, None},
		"pause is an abort":               {verdictcache.Current, pause, Abort, None},
		"edit during a stall":             {verdictcache.Current, stalledEdit, Confirm, None},
		"expired details":                 {verdictcache.ReloadDue, waiting, LoadDetails, LoadDetails},
		"expired details delay no abort":  {verdictcache.ReloadDue, enforced, Abort, LoadDetails},
		"retry through the status":        {verdictcache.Current, retry, Retry, None},
		"retry through an edit":           {verdictcache.Current, retryByEdit, Edit, None},
		"fault within its budget":         {verdictcache.Current, waiting, SyncStatus, None},
	} {
		assert.Equal(t, test.leader, NextAction(State{test.phase, Leader}, test.verdict), "leader: %s", name)
		assert.Equal(t, test.follower, NextAction(State{test.phase, Follower}, test.verdict), "follower: %s", name)
	}
}
