package preflight

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// quotaUsage maps each resource name that a quota can limit to an amount.
type quotaUsage map[string]resource.Quantity

func (c quotaUsage) add(name string, amount resource.Quantity, multiplier int64) {
	total := c[name]
	amount.Mul(multiplier)
	total.Add(amount)
	c[name] = total
}

func (c quotaUsage) addAll(other quotaUsage, multiplier int64) quotaUsage {
	for name, amount := range other {
		c.add(name, amount, multiplier)
	}
	return c
}

func computeUsage(multiplier int, pods ...*corev1.Pod) quotaUsage {
	total := quotaUsage{}
	for _, pod := range pods {
		total.add("pods", *resource.NewQuantity(1, resource.DecimalSI), int64(multiplier))
		total.add("count/pods", *resource.NewQuantity(1, resource.DecimalSI), int64(multiplier))
		for name, amount := range podresource.PodRequests(pod, podresource.PodResourcesOptions{}) {
			total.add(string(name), amount, int64(multiplier))
			total.add("requests."+string(name), amount, int64(multiplier))
		}
		for name, amount := range podresource.PodLimits(pod, podresource.PodResourcesOptions{}) {
			total.add("limits."+string(name), amount, int64(multiplier))
		}
	}
	return total
}

// mergeQuotas returns the cluster's quotas, overridden by the input's.
func (c *check) mergeQuotas() []*corev1.ResourceQuota {
	quotas := slices.Clone(c.Quotas)
	for _, desired := range listObjects[*corev1.ResourceQuota](c.input, c.Namespace) {
		merged := &corev1.ResourceQuota{ObjectMeta: desired.ObjectMeta, Spec: desired.Spec}
		if i := slices.IndexFunc(quotas, func(q *corev1.ResourceQuota) bool { return q.Name == desired.Name }); i >= 0 {
			merged.Status, quotas[i] = quotas[i].Status, merged
		} else {
			quotas = append(quotas, merged)
		}
	}
	return quotas
}

// checkQuotas reports whether the update's concurrent pods exceed any quota. The dry run counts only one pod.
func (c *check) checkQuotas() (exceeded bool) {
	for _, q := range c.mergeQuotas() {
		// Scoped quotas are checked by the dry run.
		if len(q.Spec.Scopes) == 0 && q.Spec.ScopeSelector == nil {
			exceeded = c.checkQuota(q) || exceeded
		}
	}
	return exceeded
}

func (c *check) checkQuota(q *corev1.ResourceQuota) (exceeded bool) {
	hard, used := toQuotaUsage(q.Spec.Hard), toQuotaUsage(q.Status.Used)
	others := maps.Clone(used)
	for name, own := range computeUsage(1, c.OldPods...) {
		if others.add(name, own, -1); new(others[name]).Sign() < 0 {
			delete(others, name)
		}
	}
	for _, s := range c.listCapacityChecks() {
		quota := &model.Quota{Name: q.Name, Hard: hard, Used: quotaUsage{}}
		switch {
		case s.certain && s.withOldPods:
			quota.Used = computeUsage(1, c.listReadyOldPods()...)
		case s.withOldPods:
			quota.Used = used
		case !s.certain:
			quota.Used = others
		}
		if f, exceeded := diagnose.CheckQuota(computeUsage(s.podCount, c.Pod), quota); exceeded {
			c.addProblem(chooseSeverity(s.certain), f.Cause, fmt.Sprintf("for %s, %s", s, f.Description), f.Remedy)
			return true
		}
		newUsage, oldUsage, plans := c.sumPlannedUsage(s.certain)
		if !s.certain {
			newUsage.addAll(oldUsage, -1)
		}
		quota.Used = newUsage.addAll(quota.Used, 1)
		if f, exceeded := diagnose.CheckQuota(computeUsage(s.podCount, c.Pod), quota); exceeded {
			// The other releases may be updated later, and use less until then.
			c.addProblem(chooseSeverity(s.certain && !s.withOldPods), f.Cause, fmt.Sprintf("for %s, together with %s, %s", s, formatPlanNames(plans), f.Description), f.Remedy)
			return true
		}
	}
	return false
}

func toQuotaUsage(list corev1.ResourceList) quotaUsage {
	c := quotaUsage{}
	for name, amount := range list {
		c[string(name)] = amount
	}
	return c
}
