package fit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// selectorRule is one label of the nodeSelector, or one requirement of the node affinity.
type selectorRule struct {
	Rejection
	matches func(Node) bool
}

// selectorRules are a pod's nodeSelector and node affinity. A node must satisfy all of labels, and all rules of one of terms.
type selectorRules struct {
	labels []selectorRule
	terms  [][]selectorRule
}

func newSelectorRules(requirements *Requirements) (rules selectorRules) {
	for _, key := range slices.Sorted(maps.Keys(requirements.NodeSelector)) {
		expected := requirements.NodeSelector[key]
		rules.labels = append(rules.labels, selectorRule{
			Rejection{Filter: Selector, Rule: key + "=" + expected, Key: key, Term: NoTerm},
			func(node Node) bool { value, has := node.Labels[key]; return has && value == expected },
		})
	}
	if requirements.Affinity == nil {
		return rules
	}
	for i, term := range requirements.Affinity.NodeSelectorTerms {
		var parts []selectorRule
		add := func(r corev1.NodeSelectorRequirement, singleTerm corev1.NodeSelectorTerm) {
			parts = append(parts, selectorRule{Rejection{Filter: Selector, Rule: DescribeRequirement(r), Key: r.Key, Term: i}, newNodeMatcher(singleTerm)})
		}
		for k, r := range term.MatchExpressions {
			add(r, corev1.NodeSelectorTerm{MatchExpressions: term.MatchExpressions[k : k+1]})
		}
		for k, r := range term.MatchFields {
			add(r, corev1.NodeSelectorTerm{MatchFields: term.MatchFields[k : k+1]})
		}
		if len(parts) == 0 {
			parts = []selectorRule{{Rejection{Filter: Selector, Rule: "an empty term", Term: i}, newNodeMatcher(term)}}
		}
		rules.terms = append(rules.terms, parts)
	}
	if len(rules.terms) == 0 {
		rules.terms = [][]selectorRule{{{Rejection{Filter: Selector, Rule: "an empty list of terms"}, newNodeMatcher()}}}
	}
	return rules
}

// DescribeRequirement formats r as "zone In a,b".
func DescribeRequirement(r corev1.NodeSelectorRequirement) string {
	return strings.TrimSpace(r.Key + " " + string(r.Operator) + " " + strings.Join(r.Values, ","))
}

// newNodeMatcher returns a predicate for the nodes that satisfy any of terms.
func newNodeMatcher(terms ...corev1.NodeSelectorTerm) func(Node) bool {
	selector := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: terms})
	return func(node Node) bool { matches, _ := selector.Match(node.Node); return matches }
}

// findRejections returns the failed nodeSelector rules, and the failed rules of the term with the fewest failures.
func (r selectorRules) findRejections(node Node) []Rejection {
	listFailures := func(rules []selectorRule) (rejections []Rejection) {
		for _, rule := range rules {
			if !rule.matches(node) {
				rejections = append(rejections, rule.Rejection)
			}
		}
		return rejections
	}
	var closest []Rejection
	for i, term := range r.terms {
		if rejections := listFailures(term); i == 0 || len(rejections) < len(closest) {
			closest = rejections
		}
	}
	return append(listFailures(r.labels), closest...)
}

// FindUnmatchedRules returns the nodeSelector and node affinity rules that none of nodes satisfies.
func (sim *Simulation) FindUnmatchedRules(nodes []Node) (rejections []Rejection) {
	for _, rule := range append(slices.Clip(sim.rules.labels), slices.Concat(sim.rules.terms...)...) {
		if !slices.ContainsFunc(nodes, rule.matches) {
			rejections = append(rejections, rule.Rejection)
		}
	}
	return rejections
}
