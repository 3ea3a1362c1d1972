package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// affinityTerm is a required term of pod affinity or anti-affinity.
type affinityTerm struct {
	pods       labels.Selector
	namespaces []string
	// namespaceLabels is nil if only the listed namespaces count.
	namespaceLabels labels.Selector
	key             string
}

func newAffinityTerms(pod *corev1.Pod, specs []corev1.PodAffinityTerm) (terms []affinityTerm) {
	for _, spec := range specs {
		t := affinityTerm{
			pods:       newPodSelector(pod, spec.LabelSelector, spec.MatchLabelKeys, spec.MismatchLabelKeys),
			namespaces: spec.Namespaces, key: spec.TopologyKey,
		}
		if spec.NamespaceSelector != nil {
			t.namespaceLabels = parseSelector(spec.NamespaceSelector)
		} else if len(t.namespaces) == 0 {
			t.namespaces = []string{pod.Namespace}
		}
		terms = append(terms, t)
	}
	return terms
}

// newPodSelector merges matchLabelKeys and mismatchLabelKeys into spec. The API server does that for a pod, but not for a template.
func newPodSelector(pod *corev1.Pod, spec *metav1.LabelSelector, matchKeys, mismatchKeys []string) labels.Selector {
	if spec == nil {
		return labels.Nothing()
	}
	spec = spec.DeepCopy()
	add := func(keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			value, has := pod.Labels[key]
			merged := slices.ContainsFunc(spec.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
				return r.Key == key && r.Operator == operator && slices.Equal(r.Values, []string{value})
			})
			if has && !merged {
				spec.MatchExpressions = append(spec.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	add(matchKeys, metav1.LabelSelectorOpIn)
	add(mismatchKeys, metav1.LabelSelectorOpNotIn)
	return parseSelector(spec)
}

// parseSelector matches nothing if spec is invalid, which the API server rejects in a pod.
func parseSelector(spec *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (t affinityTerm) matches(pod *PlacedPod, state *ClusterState) bool {
	inScope := slices.Contains(t.namespaces, pod.Namespace)
	if !inScope && t.namespaceLabels != nil {
		namespace, known := state.Namespaces[pod.Namespace]
		inScope = t.namespaceLabels.Empty() || known && t.namespaceLabels.Matches(namespace)
	}
	return inScope && t.pods.Matches(pod.Labels)
}

// buildQueries returns queries for all pods that the term could match.
func (t affinityTerm) buildQueries() (all []Query) {
	if t.namespaceLabels != nil {
		return []Query{{Labels: t.pods.String()}}
	}
	for _, namespace := range t.namespaces {
		all = append(all, Query{Namespace: namespace, Labels: t.pods.String()})
	}
	return all
}

func (t affinityTerm) needsNamespaces() bool {
	return t.namespaceLabels != nil && !t.namespaceLabels.Empty()
}

func (t affinityTerm) isListed(state *ClusterState) bool {
	return (state.AllNamespaces || !t.needsNamespaces()) && !slices.ContainsFunc(t.buildQueries(), func(q Query) bool { return !state.IsListed(q) })
}

func (t affinityTerm) formatRule() string { return cmp.Or(t.pods.String(), "any labels") }
