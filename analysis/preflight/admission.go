package preflight

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose"
	"github.com/rollout-guard/rollout-guard/analysis/fit"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// isMissing reports whether ref is absent from both the cluster and the input.
func (c *check) isMissing(ref fit.Ref) bool {
	return c.State.Absent.Has(ref) && c.input.Get(ref) == nil
}

func describeMissing(ref fit.Ref) string {
	return fmt.Sprintf("%s %q is neither in the cluster nor in the input", ref.Kind, ref.Name)
}

const missingObjectRemedy = "Add it, or correct the name."

func (c *check) checkDependencies() {
	if ref := (fit.Ref{Kind: KindNamespace, Name: c.Namespace}); c.isMissing(ref) {
		c.addProblem(Warning, "NoNamespace", describeMissing(ref), "Create it first, or check --namespace.")
	}
	for _, ref := range c.MissingDependencies {
		if c.isMissing(ref) {
			c.addProblem(Error, diagnose.AdmissionDenied, describeMissing(ref), missingObjectRemedy)
		}
	}
}

// checkAdmission reports DryRunError. With overQuota, it skips a quota error that checkQuotas has reported.
func (c *check) checkAdmission(overQuota bool) {
	if c.DryRunError == "" {
		return
	}
	f := diagnose.ClassifyCreationError(c.DryRunError, nil)
	message, certain := "a dry run of its pod is refused: "+f.Evidence, f.Outlook == model.Hopeless
	switch {
	case overQuota && strings.Contains(c.DryRunError, "exceeded quota"):
		return
	case c.inputChangesRule(f.Cause):
		c.addProblem(Warning, f.Cause, message, "The input may change that rule; if it does, apply the rule first.")
		return
	case f.Cause == diagnose.QuotaExceeded:
		// The dry run does not account for the quota that old pods release, and
		// a quota's scope can depend on a class that the dry run omitted.
		certain = certain && len(c.MissingDependencies) == 0
	case f.Outlook == model.Doubtful:
		// A policy may have rejected the pod only because MissingDependencies were omitted.
		certain = len(c.MissingDependencies) == 0
	}
	c.addProblem(chooseSeverity(certain), f.Cause, message, f.Remedy)
}

// limitRangeMessage matches a rejection by a LimitRange, or a validation error that its defaults cause.
var limitRangeMessage = regexp.MustCompile(`per (Container|Pod)|\.resources\.|must specify (limits|requests|cpu|memory)`)

// inputChangesRule reports whether the input modifies the rule behind DryRunError.
func (c *check) inputChangesRule(cause model.Cause) bool {
	if strings.Contains(c.DryRunError, "violates PodSecurity") {
		desired, inInput := c.input.Get(fit.Ref{Kind: KindNamespace, Name: c.Namespace}).(*corev1.Namespace)
		return inInput && (c.LiveNamespace == nil || !maps.Equal(selectSecurityLabels(desired), selectSecurityLabels(c.LiveNamespace)))
	}
	return cause == diagnose.QuotaExceeded && len(listObjects[*corev1.ResourceQuota](c.input, c.Namespace)) > 0 ||
		limitRangeMessage.MatchString(c.DryRunError) && len(listObjects[*corev1.LimitRange](c.input, c.Namespace)) > 0
}

func selectSecurityLabels(namespace *corev1.Namespace) map[string]string {
	labels := maps.Clone(namespace.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return !strings.HasPrefix(key, "pod-security.kubernetes.io/enforce") })
	return labels
}

// checkContainers reports specs that the API server admits and every kubelet rejects.
func (c *check) checkContainers() {
	pod := ptr.Deref(c.Pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	for _, container := range slices.Concat(c.Pod.Spec.InitContainers, c.Pod.Spec.Containers) {
		if _, err := reference.ParseNormalizedNamed(container.Image); err != nil {
			c.addProblem(Error, diagnose.ImagePull, fmt.Sprintf("container %s has the invalid image name %q", container.Name, container.Image),
				"Correct the image; a variable in it may not have been filled in.")
		}
		own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
		if ptr.Deref(own.RunAsNonRoot, ptr.Deref(pod.RunAsNonRoot, false)) && ptr.Deref(own.RunAsUser, ptr.Deref(pod.RunAsUser, -1)) == 0 {
			c.addProblem(Error, diagnose.ContainerConfig, fmt.Sprintf("container %s has both runAsNonRoot and runAsUser 0", container.Name),
				"Set runAsUser to another user.")
		}
	}
}
