package diagnose

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

var quotaPatterns = pattern.NewTable("Read the API server's answer; creation is retried by itself.",
	pattern.NewRow(`^failed quota: .*must specify`, model.Hopeless, "Give every container the requests and limits that the message lists.").WithSubject(resourcesSubject),
	pattern.NewRow(`^insufficient quota to (match these scopes|consume)`, model.Hopeless,
		"Use a PriorityClass that this Namespace has quota for, or add a quota with that scope.").WithSubject(newSubject(`priorityClassName|affinity`, "has the same PriorityClass")),
)

var (
	quotaError       = regexp.MustCompile(`(?i)^(exceeded quota|failed quota|insufficient quota|status unknown for quota)|^Operation cannot be fulfilled on resourcequotas`)
	quotaExceeded    = regexp.MustCompile(`^exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: (\S+)`)
	quotaUnspecified = regexp.MustCompile(`^failed quota: ([^:]+): must specify (.*)`)
	containerList    = regexp.MustCompile(` for: [^;]*;?`)
	// boundedQuantity excludes large exponents, which take minutes to parse.
	boundedQuantity = regexp.MustCompile(`^[\d.]{1,24}([a-zA-Z]{0,2}|[eE]\d{1,2})$`)
)

func parseQuotaError(errorText string) model.Fault {
	f := quotaPatterns.Match(errorText).NewFault(QuotaExceeded, model.Creating, safetext.SanitizeExcerpt(errorText), errorText)
	if parts := quotaExceeded.FindStringSubmatch(errorText); parts != nil {
		compareWithQuota(&f, parseAmounts(parts[2]), &model.Quota{Name: parts[1], Used: parseAmounts(parts[3]), Hard: parseAmounts(parts[4])})
	}
	return f
}

// checkQuota sets f.Retry.Rule from the current state of the quota that errorText names.
func checkQuota(f *model.Fault, errorText string, evidence *model.Evidence) {
	exceeded, unspecified := quotaExceeded.FindStringSubmatch(errorText), quotaUnspecified.FindStringSubmatch(errorText)
	if exceeded == nil && unspecified == nil || f.Outlook == model.Hopeful || evidence.Unread.Has(model.Quotas) {
		return
	}
	name := slices.Concat(exceeded, unspecified)[1]
	i := slices.IndexFunc(evidence.Quotas, func(q *model.Quota) bool { return q.Name == name })
	switch {
	case i < 0, exceeded != nil && !compareWithQuota(f, parseAmounts(exceeded[2]), evidence.Quotas[i]):
		markRuleLifted(f, "the quota has room by now")
	case unspecified != nil && !limitsAnyResource(evidence.Quotas[i], unspecified[2]):
		markRuleLifted(f, "the quota no longer asks for that")
	case evidence.Quotas[i].Scoped, unspecified != nil && evidence.Unread.Has(model.LimitRanges):
		// The quota's scope may have changed, or a LimitRange may supply the missing values.
	default:
		f.Retry.Rule = model.RuleInEffect
	}
}

// limitsAnyResource reports whether quota limits a resource in missing: "limits.cpu for: app;
// limits.memory for: app", or the older "limits.cpu,limits.memory".
func limitsAnyResource(quota *model.Quota, missing string) bool {
	names := strings.FieldsFunc(containerList.ReplaceAllString(missing, ""), func(c rune) bool { return c == ' ' || c == ',' })
	return slices.ContainsFunc(names, func(name string) bool { _, limited := quota.Hard[name]; return limited })
}

// CheckQuota returns a fault and true if requested exceeds what is left of quota.
func CheckQuota(requested map[string]resource.Quantity, quota *model.Quota) (model.Fault, bool) {
	f := model.Fault{Cause: QuotaExceeded}
	exceeded := compareWithQuota(&f, requested, quota)
	return f, exceeded
}

// compareWithQuota fills in f if requested exceeds what is left of quota.
func compareWithQuota(f *model.Fault, requested map[string]resource.Quantity, quota *model.Quota) (exceeded bool) {
	f.ExternalCause = ""
	for _, name := range slices.Sorted(maps.Keys(requested)) {
		request, used := requested[name], quota.Used[name]
		limit, limited := quota.Hard[name]
		needed := used
		needed.Add(request)
		if limited && needed.Cmp(limit) > 0 {
			f.Subject = newSubject(buildResourcePattern(name)+`|priorityClassName|`+model.ContainerNameField, "needs as much of it")
			if used.Cmp(limit) > 0 {
				f.ExternalCause = "the quota has been lowered below what is in use"
			}
		}
		switch {
		case !limited:
		case request.Cmp(limit) > 0:
			f.Outlook, f.InsufficientCapacity = model.Hopeless, false
			f.Description = fmt.Sprintf("it needs %s of %s, and quota %s allows %s in all", &request, name, quota.Name, &limit)
			f.Remedy = fmt.Sprintf("Lower %s to fit within %s, or raise quota %s.", name, &limit, quota.Name)
			return true
		case needed.Cmp(limit) > 0 && !exceeded:
			exceeded, f.Outlook = true, model.Doubtful
			// The message omits the usage, which changes with every pod of the Namespace. The evidence has it.
			f.Description = fmt.Sprintf("it needs %s of %s, and quota %s has too little of its %s left", &request, name, quota.Name, &limit)
			f.InsufficientCapacity = used.Cmp(limit) <= 0
			f.Remedy = fmt.Sprintf("Raise %s in quota %s to leave room for the update's extra pods, or free some.", name, quota.Name)
		}
	}
	return exceeded
}

// parseAmounts parses "limits.cpu=1,pods=2".
func parseAmounts(text string) map[string]resource.Quantity {
	parsed := map[string]resource.Quantity{}
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(item, "=")
		if amount, valid := parseQuantity(value); valid {
			parsed[name] = amount
		}
	}
	return parsed
}

func parseQuantity(text string) (resource.Quantity, bool) {
	if !boundedQuantity.MatchString(text) {
		return resource.Quantity{}, false
	}
	amount, err := resource.ParseQuantity(text)
	return amount, err == nil
}
