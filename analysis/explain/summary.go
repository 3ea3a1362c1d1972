package explain

import (
	"slices"
	"strings"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// CauseSummary summarizes the pods that have one cause.
type CauseSummary struct {
	Cause  model.Cause    `json:"cause"`
	Pods   int            `json:"pods"`
	Groups []MessageGroup `json:"groups"`
}

// MessageGroup is a group of pods with the same message. Status and Remedy are the first pod's.
type MessageGroup struct {
	Pods    []string        `json:"pods"`
	Status  analysis.Status `json:"status"`
	Message string          `json:"message"`
	Remedy  string          `json:"remedy"`
}

// SummarizeByCause groups single-pod verdicts by cause and message, in descending order of pod count.
func SummarizeByCause(verdicts []analysis.Verdict) []CauseSummary {
	causes := []CauseSummary{}
	indexByKey := map[[2]string]int{}
	for _, v := range verdicts {
		i := slices.IndexFunc(causes, func(s CauseSummary) bool { return s.Cause == v.Cause })
		if i < 0 {
			i, causes = len(causes), append(causes, CauseSummary{Cause: v.Cause})
		}
		summary, key := &causes[i], [2]string{string(v.Cause), v.Message}
		if _, known := indexByKey[key]; !known {
			indexByKey[key] = len(summary.Groups)
			summary.Groups = append(summary.Groups, MessageGroup{Status: v.Status, Message: strings.TrimPrefix(v.Message, "1 of 1 "), Remedy: v.Remedy()})
		}
		group := &summary.Groups[indexByKey[key]]
		group.Pods = append(group.Pods, v.Namespace+"/"+v.Name)
		summary.Pods++
	}
	for _, summary := range causes {
		slices.SortStableFunc(summary.Groups, func(a, b MessageGroup) int { return len(b.Pods) - len(a.Pods) })
	}
	slices.SortStableFunc(causes, func(a, b CauseSummary) int { return b.Pods - a.Pods })
	return causes
}
