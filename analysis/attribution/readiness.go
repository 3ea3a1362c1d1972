package attribution

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// An unready pod becomes a finding after unreadyAfter, or unreadyFactor times stable's time to ready if that is longer.
const unreadyAfter, unreadyFactor = 30 * time.Second, 2

func (in *Input) resolveReadyTimeout() time.Duration {
	within := in.Config.ReadyWithin
	if within.Factor == 0 || !in.baseline.known {
		return within.Duration
	}
	// A multiple of a one-second start would be too short.
	return max(time.Duration(within.Factor*float64(in.baseline.timeToReady)).Round(time.Second), in.Config.DoubtfulAfter)
}

func (in *Input) isSlow(f model.Fault) bool {
	return in.Clock.Reached(f.Pod.UnreadySince().Add(max(unreadyAfter, unreadyFactor*in.baseline.timeToReady)))
}

// addReadinessFaults returns the diagnosis with those unready pods moved to Faults
// that get less than the deadline: all if readyTimeout is set, or else those with a misconfigured probe.
func (in *Input) addReadinessFaults(readyTimeout time.Duration) diagnose.Diagnosis {
	d := in.Diagnose(in.New)
	unready := d.Unready
	d.Faults, d.Unready = slices.Clip(d.Faults), nil
	for _, f := range unready {
		switch {
		case readyTimeout > 0:
			f.Outlook, f.Since = model.Doubtful, f.Pod.UnreadySince()
			f.Description = fmt.Sprintf("%s, and they have %s", in.appendBaseline(f.Description), readyTimeout)
			f.Remedy += " If it is only slow, raise " + config.KeyReadyWithin + "."
		case f.Outlook == model.Doubtful && in.isSlow(f):
			f.Description = in.appendBaseline(f.Description)
		default:
			d.Unready = append(d.Unready, f)
			continue
		}
		d.Faults = append(d.Faults, f)
	}
	return d
}

func (in *Input) appendBaseline(description string) string {
	if !in.baseline.known {
		return description
	}
	return fmt.Sprintf("%s; stable's were ready in %s", description, in.baseline.timeToReady)
}

// findSlowStart describes the pod that has been unready longest. The fault has no budget but the progress deadline.
func (in *Input) findSlowStart() (f Fault) {
	unready := in.diagnosis.Unready
	if len(unready) == 0 {
		return f
	}
	f.Fault = slices.MinFunc(unready, func(a, b model.Fault) int { return a.Pod.UnreadySince().Compare(b.Pod.UnreadySince()) })
	f.Description, f.Outlook, f.Since = in.appendBaseline(f.Description), model.Hopeful, model.Latest(f.Pod.UnreadySince(), in.RestartedAt())
	f.Pods = len(model.Filter(unready, in.isSlow))
	newTemplateDiffRule(in).apply(&f)
	return f
}
