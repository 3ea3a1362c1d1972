package scheduling

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// refusal is a parsed message of the PodScheduled=False condition.
type refusal struct {
	// text is the message without the preemption suffix, which repeats the reasons.
	text      string
	nodeCount int // the total in the header
	reasons   []reason
}

// reason is one item of a refusal.
type reason struct {
	cause model.Cause
	text  string
	// nodeCount is 0 for a PreFilter reason, which rejects the pod before any node is checked.
	nodeCount int
}

var (
	refusalHeader = regexp.MustCompile(`^(?:0/(\d{1,9})|all) nodes are (?:un)?available: `) // Volcano writes "unavailable"
	// An item starts with its count. A plain comma is no separator: old taint reasons contain ", that".
	reasonStart = regexp.MustCompile(`(?:^|, )(\d{1,9}) `)
	namedTaint  = regexp.MustCompile(`taint \{([^:}]+)`)
	// prefilterReason counts the nodes that a PreFilter plugin excluded, and names no cause.
	prefilterReason = regexp.MustCompile(`satisfy plugin|filtered out by the prefilter`)
)

func parseRefusal(message string) refusal {
	header := refusalHeader.FindStringSubmatch(message)
	if header == nil {
		return refusal{text: message, reasons: []reason{parseReason(message, 0)}}
	}
	// Dots occur inside resource names, but never before a space.
	body, _, _ := strings.Cut(message[len(header[0]):], ". ")
	body = strings.TrimRight(body, ".")
	r := refusal{text: header[0] + body + ".", nodeCount: parseCount(header[1])}

	starts := reasonStart.FindAllStringSubmatchIndex(body, -1)
	if len(starts) == 0 || starts[0][0] > 0 {
		r.reasons = []reason{parseReason(body, 0)}
		return r
	}
	for i, start := range starts {
		end := len(body)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		r.reasons = append(r.reasons, parseReason(body[start[1]:end], parseCount(body[start[2]:start[3]])))
		if header[1] == "" {
			r.nodeCount += r.reasons[i].nodeCount
		}
	}
	return r
}

func parseReason(text string, nodes int) reason {
	r := reason{cause: Unschedulable, text: text, nodeCount: nodes}
	for _, row := range reasonPatterns {
		if row.pattern.MatchString(text) {
			r.cause = row.cause
			break
		}
	}
	if key := namedTaint.FindStringSubmatch(text); r.cause == UntoleratedTaint && key != nil && fit.IsTransientTaint(key[1]) {
		r.cause = NodeUnavailable
	}
	return r
}

// parseCount parses digits that a pattern has already matched and bounded.
func parseCount(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (r reason) isPrefilter() bool { return prefilterReason.MatchString(r.text) }

// isNodeReason reports whether package fit can check the reason from the Node alone.
func (r reason) isNodeReason() bool {
	switch r.cause {
	case NodeAffinity:
		return !strings.Contains(r.text, "scheduler-enforced") && !strings.Contains(r.text, "required features")
	case UntoleratedTaint, NodeUnavailable, NoNodes:
		return true
	default:
		return r.isPrefilter()
	}
}

// isClaimReason reports whether the reason is about a volume claim and independent of the node.
func (r reason) isClaimReason() bool {
	return r.cause == VolumeUnbound && !strings.HasPrefix(r.text, "node(s) did")
}

// followsResourceFilter reports whether the reason's filter runs after NodeResourcesFit, which shows that its nodes were large enough.
func (r reason) followsResourceFilter() bool {
	laterFilters := []model.Cause{VolumeUnbound, VolumeZoneConflict, VolumeLimit, PodAntiAffinity, PodAffinity, TopologySpread, DeviceClaim}
	return r.nodeCount > 0 && !r.isClaimReason() && !strings.Contains(r.text, "ReadWriteOncePod") && slices.Contains(laterFilters, r.cause)
}

// countFeasibleNodes returns the number of nodes that no node reason rejected.
func (r refusal) countFeasibleNodes() int {
	reached := r.nodeCount
	for _, reason := range r.reasons {
		if reason.isNodeReason() {
			reached -= reason.nodeCount
		}
	}
	return reached
}

func (r refusal) hasReason(predicate func(reason) bool) bool {
	return slices.ContainsFunc(r.reasons, predicate)
}
