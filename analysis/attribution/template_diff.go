package attribution

import (
	"fmt"

	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// templateDiffRule uses stable as a control group: if the subject of a fault is the same there, the release did not cause it.
type templateDiffRule struct {
	*Input
	// traces caches the result per subject, which many pods share.
	traces map[model.Subject]trace
}

type trace struct {
	origin   change.Origin
	changes  string
	onlyTags bool
}

func newTemplateDiffRule(in *Input) rule { return templateDiffRule{in, map[model.Subject]trace{}} }

func (r templateDiffRule) traceSubject(subject model.Subject) trace {
	t, cached := r.traces[subject]
	if !cached {
		origin, changes := r.Release.Trace(subject)
		// Equality with a revision that does not run is no evidence.
		if origin == change.Unchanged && (r.Stable == nil || r.Stable.Desired > 0 && r.Stable.Available == 0) {
			origin = change.Unknown
		}
		t = trace{origin, change.Describe(changes), change.OnlyTags(changes)}
		r.traces[subject] = t
	}
	return t
}

func (r templateDiffRule) apply(f *Fault) (reason string) {
	t := r.traceSubject(f.Subject)
	f.Origin, f.onlyTagsChanged = t.origin, t.onlyTags
	switch t.origin {
	case change.Changed:
		f.Changes = t.changes
	case change.Injected:
		f.Remedy = fmt.Sprintf("This comes from a webhook or an autoscaler, not from the manifest (%s): correct it there.", t.changes)
		reason = "admission has put that into the pod"
	case change.Unchanged:
		reason = "stable " + f.Subject.UnchangedText
	case change.Unknown:
		if r.IsBaseline() {
			reason = "stable has the same template"
		}
	}
	switch {
	case f.ExternalCause != "" && (r.Release.IsKnown() || r.New != nil && r.New.Role == model.Test):
		return f.ExternalCause
	case reason == "" || !f.InsufficientCapacity || t.origin == change.Injected && f.Outlook == model.Hopeless:
		return reason
	case f.Outlook == model.Hopeless:
		// Insufficient capacity is aborted whoever caused it, but a node that held stable's pods may return.
		f.Outlook = model.Doubtful
		f.AppendReason(reason)
	}
	return ""
}
