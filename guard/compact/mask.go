package compact

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// minSecretLength is the length in bytes from which a literal env value is masked.
const minSecretLength = 8

var (
	// plainWords matches values such as "production" and "not found", which Kubernetes' own messages contain too.
	plainWords     = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}( [a-z]{1,12}){0,2}$`)
	credentialName = regexp.MustCompile(`(?i)pass|pwd|token|secret|credential|key`)
)

// NewEnvMasker returns a masker for the literal env values of spec.
func NewEnvMasker(spec *corev1.PodSpec) safetext.Masker { return newMasker(nil, spec) }

// NewWorkloadMasker returns a masker for the literal env values of specs, which are the templates
// and pods of the workload in s. It does not mask the names of the objects in s.
func NewWorkloadMasker(s *model.Snapshot, specs ...*corev1.PodSpec) safetext.Masker {
	names := []string{s.Workload.Namespace, s.Workload.Name}
	for _, g := range s.AllGroups() {
		names = append(names, g.Name)
		for _, pod := range g.Pods {
			names = append(names, pod.Name, pod.Node)
		}
	}
	for _, quota := range s.Quotas {
		names = append(names, quota.Name)
	}
	return newMasker(names, specs...)
}

// newMasker skips a value that is part of one of names or of a non-confidential field of specs, such
// as a registry host or a Secret's name: verdicts show those anyway, and diagnosis depends on them.
func newMasker(names []string, specs ...*corev1.PodSpec) safetext.Masker {
	var values []string
	for _, spec := range specs {
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			for _, env := range c.Env {
				if value := strings.TrimSpace(env.Value); len(value) >= minSecretLength && (credentialName.MatchString(env.Name) || !plainWords.MatchString(value)) {
					values = append(values, value)
				}
			}
		}
	}
	if len(values) == 0 {
		return safetext.Masker{}
	}
	for _, spec := range specs {
		for path, value := range FlattenPod(&corev1.Pod{Spec: *spec}) {
			if !strings.HasPrefix(value, model.Hidden) {
				names = append(names, path, value)
			}
		}
	}
	public := strings.Join(names, "\x00")
	return safetext.NewMasker(slices.DeleteFunc(values, func(value string) bool { return strings.Contains(public, value) })...)
}

// MaskMessages applies masker to the Event, status and condition messages of a scrubbed object, in place.
func MaskMessages(object runtime.Object, masker safetext.Masker) {
	maskMessageFields(reflect.ValueOf(object), masker)
}

// maskMessageFields masks every string field named Message that is reachable from value, so that it covers every kind.
func maskMessageFields(value reflect.Value, masker safetext.Masker) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			maskMessageFields(value.Index(i), masker)
		}
	case reflect.Struct:
		for field, fieldValue := range value.Fields() {
			if field.Name == "Message" && fieldValue.Kind() == reflect.String {
				fieldValue.SetString(masker.Mask(fieldValue.String()))
			} else if field.IsExported() {
				maskMessageFields(fieldValue, masker)
			}
		}
	default:
	}
}
