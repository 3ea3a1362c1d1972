package diagnose

import (
	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// newReferenceSubject returns the subject for an object that a pod references in fields.
func newReferenceSubject(resource model.Resource, kind, fields string) model.Subject {
	return model.Subject{Resource: resource, NamedBy: model.CompileFields(fields), Fields: model.CompileFields(`optional`), UnchangedText: "uses the same " + kind}
}

func newSubject(fields, sameClause string) model.Subject {
	return model.Subject{Fields: model.CompileFields(fields), UnchangedText: sameClause}
}

var (
	secretSubject    = newReferenceSubject(model.Secrets, "Secret", `secretName|secret(Ref|KeyRef)?\.name`)
	configMapSubject = newReferenceSubject(model.ConfigMaps, "ConfigMap", `configMap(Ref|KeyRef)?\.name`)
	// keySubject is for a key of a Secret or a ConfigMap.
	keySubject = model.Subject{
		NamedBy: model.CompileFields(`(\w+KeyRef|items\[\d+\])\.key`), UnchangedText: "uses the same key",
		Fields: model.CompileFields(`optional|secretName|(secret|configMap)(KeyRef)?\.name`),
	}
)

// FindMissingObject returns the object that a verdict's message reports as not found, if any.
func FindMissingObject(cause model.Cause, message string) (resource model.Resource, name string) {
	tables := map[model.Cause]pattern.Table{ContainerConfig: configPatterns, VolumeMount: mountPatterns, AdmissionDenied: admissionPatterns}
	if table, has := tables[cause]; has {
		subject := table.Match(message).NewFault(cause, model.Starting, "", "").Subject
		return subject.Resource, subject.Name
	}
	return "", ""
}
