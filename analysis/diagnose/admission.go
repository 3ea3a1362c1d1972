package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

var (
	violatedLevel = regexp.MustCompile(`^violates PodSecurity "((\w+):[^"]*)"`)
	violatedBound = regexp.MustCompile(`((maximum|minimum) \S+ usage per \w+|\S+ max limit to request ratio per \w+) is (\d+(?:\.\d+)?\w*)`)
)

// checkAdmission sets f.Retry.Rule from the current state of the Pod Security level or LimitRange that
// errorText names. The controller's next attempt can be 15 min away.
func checkAdmission(f *model.Fault, errorText string, evidence *model.Evidence) {
	if level := violatedLevel.FindStringSubmatch(errorText); level != nil {
		// Without a Namespace label the level may be the cluster default, which cannot be read.
		current, _, _ := strings.Cut(evidence.PodSecurity, ":")
		if evidence.PodSecurity == level[1] || current == "restricted" && level[2] == "baseline" {
			f.Retry.Rule = model.RuleInEffect
		} else if current != "" {
			markRuleLifted(f, "the Namespace's level has changed since")
		}
		return
	}
	bounds := violatedBound.FindAllStringSubmatch(errorText, -1)
	switch {
	case len(bounds) == 0 || evidence.Unread.Has(model.LimitRanges):
	case slices.ContainsFunc(bounds, func(bound []string) bool { return isBoundInEffect(bound[1], bound[3], evidence.LimitRanges) }):
		f.Retry.Rule = model.RuleInEffect
	default:
		markRuleLifted(f, "the LimitRange has changed since")
	}
}

// isBoundInEffect reports whether one of limitRanges sets the bound name at least as strictly as amount.
func isBoundInEffect(name, amount string, limitRanges []*model.LimitRange) bool {
	previous, parsed := parseQuantity(amount)
	return parsed && slices.ContainsFunc(limitRanges, func(l *model.LimitRange) bool {
		current, set := l.Bounds[name]
		if strings.HasPrefix(name, "minimum") {
			return set && current.Cmp(previous) >= 0
		}
		return set && current.Cmp(previous) <= 0
	})
}

func markRuleLifted(f *model.Fault, errorText string) {
	f.Retry.Rule = model.RuleRemoved
	f.MarkHopeful(errorText)
}

const securityFields = `securityContext|host(Network|PID|IPC|Users|Port)|volumes|` + model.ContainerNameField

var (
	podSecuritySubject = newSubject(securityFields, "has the same security settings")
	resourcesSubject   = newSubject(model.ResourceFields, "has the same requests and limits")
	// denialSubject gets its Denial in narrowSubject.
	denialSubject = model.Subject{UnchangedText: "differs only in image tags, env values and annotations"}
)

// podSecurityChecks maps the text of each Pod Security violation to the fields that cause it.
var podSecurityChecks = map[string]string{
	"allowPrivilegeEscalation": `allowPrivilegeEscalation`, "capabilities": `capabilities`, "privileged (": `privileged`,
	"runAsNonRoot": `runAsNonRoot`, "runAsUser": `runAsUser`, "seccompProfile": `seccompProfile`, "seLinuxOptions": `seLinuxOptions`,
	"AppArmor": `appArmorProfile|apparmor`, "procMount": `procMount`, "sysctls": `sysctls`, "hostProcess": `hostProcess`,
	"host namespaces": `host(Network|PID|IPC)`, "hostPort": `hostPort`, "hostPath": `hostPath`, "volume types": `volumes`,
	"probe or lifecycle host": `host`,
}

var (
	quotedName       = regexp.MustCompile(`"[^"]*"`)
	policyName       = regexp.MustCompile(`(?:admission webhook "|ValidatingAdmissionPolicy ')([\w.-]{1,253})["']`)
	limitedResources = regexp.MustCompile(`(?:(?:maximum|minimum) ([\w./-]+) usage|([\w./-]+) max limit to request ratio) per`)
)

// narrowSubject restricts s to the fields and the policy that errorText names.
func narrowSubject(s *model.Subject, errorText string) {
	var fields []string
	switch s.UnchangedText {
	case denialSubject.UnchangedText:
		s.Denial = errorText
	case podSecuritySubject.UnchangedText:
		withoutNames := quotedName.ReplaceAllString(errorText, "")
		for violation, field := range podSecurityChecks {
			if strings.HasPrefix(errorText, "violates") && strings.Contains(withoutNames, violation) {
				fields = append(fields, field)
			}
		}
		slices.Sort(fields)
	case resourcesSubject.UnchangedText:
		for _, match := range limitedResources.FindAllStringSubmatch(errorText, 16) {
			fields = append(fields, buildResourcePattern(match[1]+match[2]))
		}
	}
	if fields != nil {
		s.Fields = model.CompileFields(strings.Join(append(fields, model.ContainerNameField), "|"))
	}
	if name := policyName.FindStringSubmatch(errorText); name != nil {
		s.Dependency = model.Dependency{Kind: model.Policy, Name: name[1]}
	}
}

// buildResourcePattern matches the requests and limits of the resource name, given as in a quota or a LimitRange.
func buildResourcePattern(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "requests."), "limits.")
	return `(requests|limits|overhead)\.` + regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
}
