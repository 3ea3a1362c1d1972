package attribution

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// pendingDependencyRule waits for a migration or a Secret that is in progress. An abort could kill a migration and leave its lock held.
type pendingDependencyRule struct {
	// migration describes what may be running one, and migratedAt is when one last ended.
	migration  string
	migratedAt time.Time
	sources    []model.SecretSource
}

func newPendingDependencyRule(in *Input) rule {
	r := pendingDependencyRule{sources: in.Details.SecretSources}
	crashing := collectPods(in.diagnosis, isCrashLoop)
	if crashing.Len() == 0 {
		return r
	}
	for _, pod := range model.Filter(in.diagnosis.ScheduledPods(), func(pod *model.Pod) bool { return !crashing.Has(pod) }) {
		if pod.Ready && len(pod.Containers) == 0 {
			r.migratedAt = model.Latest(r.migratedAt, pod.ReadyChanged)
		} else if pod.Unready != nil && pod.Unready.FirstRun {
			r.migration = "another new pod is still on its first run, and may be migrating"
		}
	}
	newImages := sets.New(in.Release.NewImages()...)
	for _, job := range model.Filter(in.Details.Jobs, func(job model.Job) bool { return newImages.HasAny(job.Images...) }) {
		if r.migratedAt = model.Latest(r.migratedAt, job.Finished); job.Finished.IsZero() {
			r.migration = fmt.Sprintf("Job %s is running with the same new image", job.Name)
		}
	}
	return r
}

func (r pendingDependencyRule) apply(f *Fault) string {
	if isCrashLoop(f.Fault) {
		f.BlockedUntil = model.Latest(f.BlockedUntil, r.migratedAt)
		return r.migration
	}
	for _, source := range r.sources {
		if source.Secret == findSecretName(f.Fault) {
			return safetext.SanitizeExcerpt(fmt.Sprintf("%s %s is to provide it (%s)", source.Kind, source.Name, cmp.Or(source.Condition, "no status yet")))
		}
	}
	return ""
}

// isCrashLoop is false for OOMKilled, which no migration explains.
func isCrashLoop(f model.Fault) bool { return f.Cause == diagnose.CrashLoop }

// missingSecretKey matches the kubelet's error for a Secret that exists and lacks a key.
var missingSecretKey = regexp.MustCompile(`in Secret [^/\s]+/(\S+)`)

// findSecretName returns the name of the Secret that f concerns; empty if none.
func findSecretName(f model.Fault) string {
	if f.Subject.Resource == model.Secrets {
		return f.Subject.Name
	}
	if match := missingSecretKey.FindStringSubmatch(f.Evidence); match != nil {
		return match[1]
	}
	return ""
}
