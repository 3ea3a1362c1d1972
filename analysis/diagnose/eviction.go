package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Evicted is the cause of pods that are evicted or rejected, and whose replacements are too.
const Evicted model.Cause = "Evicted"

var evictionCauses = []model.Cause{Evicted}

const (
	// diskCheckInterval is the approximate interval at which the kubelet measures disk usage.
	diskCheckInterval = time.Minute
	// A pod that is evicted after minHealthyLifetime counts as having started successfully.
	minHealthyLifetime = 10 * time.Minute
)

var (
	// storageEviction excludes evictions for node pressure or shutdown, which the release does not cause.
	storageEviction  = regexp.MustCompile(`(?i)usage of EmptyDir volume|ephemeral local storage usage exceeds|exceeded its local ephemeral storage limit`)
	kubeletRejection = regexp.MustCompile(`^Pod (was rejected|Predicate|Node didn't have enough resource)`)
)

// diagnoseEvictions detects repeated evictions from g's failed pods, which are the only record of them.
func diagnoseEvictions(g *model.PodGroup, clock *model.Clock) []model.Fault {
	endedPods := model.Filter(g.Pods, func(pod *model.Pod) bool {
		return pod.Termination != nil && (storageEviction.MatchString(pod.Termination.Message) || kubeletRejection.MatchString(pod.Termination.Message))
	})
	if len(endedPods) == 0 || g.Desired == 0 {
		return nil
	}
	slices.SortFunc(endedPods, func(a, b *model.Pod) int {
		return cmp.Or(b.Termination.At.Compare(a.Termination.At), cmp.Compare(a.Name, b.Name))
	})
	last := endedPods[0]
	lifetime := last.Termination.At.Sub(last.Created)

	// Walk back while each pod was created near the end of the previous one, and count the generations of replacements.
	streak, generations, generationStart := 1, 1, last.Created
	for _, earlier := range endedPods[1:] {
		if generationStart.Sub(earlier.Termination.At) > diskCheckInterval {
			break
		}
		if !earlier.Termination.At.After(generationStart.Add(time.Second)) {
			generations, generationStart = generations+1, earlier.Created
		}
		streak++
	}
	generations = max(generations, streak/int(g.Desired))
	if generations < 2 || lifetime >= minHealthyLifetime || clock.Reached(StableAfter(last.Termination.At, max(lifetime, diskCheckInterval))) {
		return nil
	}

	f := model.Fault{
		Cause: Evicted, Outlook: model.Doubtful, Phase: model.Running,
		Pods:        min((streak+generations-1)/generations, int(g.Desired)), // the pods of one generation
		Description: "keep being evicted: " + safetext.SanitizeExcerpt(last.Termination.Message), Evidence: last.Termination.Message,
		Remedy:  "Raise the emptyDir's sizeLimit or the ephemeral-storage limit, or write less to disk.",
		Subject: newSubject(`image|sizeLimit|ephemeral-storage`, ""),
		Since:   endedPods[streak-1].Termination.At,
		Retry:   &model.Retry{LastFailed: last.Termination.At, InProgress: true},
	}
	if !storageEviction.MatchString(last.Termination.Message) {
		f.Outlook, f.Description = model.Hopeful, "keep being rejected by their node: "+safetext.SanitizeExcerpt(last.Termination.Message)
		f.Remedy = "Check the kubelet and device plugins on " + last.Node + "."
	}
	return []model.Fault{f}
}
